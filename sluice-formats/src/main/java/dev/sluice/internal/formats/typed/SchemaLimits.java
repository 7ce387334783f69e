package dev.sluice.internal.formats.typed;

import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.io.TooLarge;

/** Holds a schema to {@code --max-columns} and {@code --max-depth} while it is walked. */
public final class SchemaLimits {
  private final int mostColumns;
  private final int mostDepth;
  private int columns;

  public SchemaLimits(ReadSettings settings) {
    this.mostColumns = settings.reading().maxColumns();
    this.mostDepth = settings.formats().maxDepth();
  }

  /** Counts a field that is not nested. */
  public void addColumn() throws TooLarge {
    if (++columns > mostColumns) {
      throw TooLarge.columns(mostColumns);
    }
  }

  /** The depth of a nested column is 1, and that of its parts 2. */
  public void checkDepth(int depth) throws TooLarge {
    if (depth > mostDepth) {
      throw TooLarge.depth(mostDepth);
    }
  }
}
