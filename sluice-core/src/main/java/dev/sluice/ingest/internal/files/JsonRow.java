package dev.sluice.ingest.internal.files;

import static java.util.Objects.requireNonNull;

import dev.sluice.ByteSize;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.changes.internal.TaggedChanges;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.internal.CellWriter;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.json.JsonColumns;
import dev.sluice.internal.json.JsonLines;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonRows;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.json.LongLine;
import dev.sluice.internal.text.ValueText;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** The lines of JSON Lines, as the rows of one table. */
final class JsonRow implements InputRow, LineRecords.Decoder {
  private final Ingestion ingestion;
  private final TableIdentifier table;
  private final RowChanges tagged;
  private final JsonRows rows;
  private final ByteSize limit;

  /** Debezium's placeholder, unless the user has said that these are plain rows. */
  private final byte @Nullable [] placeholder;

  private @Nullable Input input;
  private @Nullable JsonColumns columns;
  private @Nullable CellWriter writer;

  private record Input(JsonLines lines, Supplier<String> place, Runnable lookAhead) {}

  JsonRow(Ingestion ingestion, TableIdentifier table, TextSettings settings, RowChanges tagged) {
    this.ingestion = ingestion;
    this.table = table;
    this.tagged = tagged;
    this.limit = settings.format().maxRowSize();
    this.placeholder =
        settings.format().kind() == EventFormat.Kind.AUTO
            ? JsonObject.quoted(settings.format().unavailableValue())
            : null;
    this.rows =
        new JsonRows(
            settings.jsonLimits(),
            settings.zone(),
            Set.of(TaggedChanges.TAG),
            () -> ingestion.knownColumns(table));
  }

  @Override
  public void accept(Position position, Supplier<String> place, JsonLines lines) {
    if (input == null || !input.lines().equals(lines)) {
      input = new Input(lines, place, LineRecords.lookAhead(lines, rows::observe));
    }
    tagged.accept(position, this);
  }

  @Override
  public ChangeTag scan() {
    JsonLines lines = requireNonNull(input).lines();
    if (lines.longLine() != null) {
      throw JsonText.bad(
          "the row is longer than the limit of %s. Raise --max-row-size".formatted(limit));
    }
    JsonObject row = rows.read(lines.text(), lines.start(), lines.end(), input.lookAhead());
    for (int member = 0; placeholder != null && member < row.size(); member++) {
      if (row.is(member, placeholder)) {
        throw JsonText.bad(
            "the column %s holds Debezium's placeholder for an unchanged value. Give --format flattened, or --format jsonl to store it as text"
                .formatted(ValueText.quote(row.name(member))));
      }
    }
    int tag = rows.columns().ignoredMember();
    if (row.isNull(tag)) {
      return ChangeTag.INSERT;
    }
    int quotes = row.kind(tag) == '"' ? 1 : 0;
    return RowChanges.tag(row.text(), row.start(tag) + quotes, row.end(tag) - quotes);
  }

  @Override
  public CellWriter encode(Buffer cells) {
    rows.encode(cells);
    if (writer == null || !rows.columns().equals(columns)) {
      writer = rows.columns().fields().isEmpty() ? null : newWriter();
      columns = rows.columns();
    }
    if (writer == null) {
      throw JsonText.bad("the row has only nulls, so no column has a type yet. Give it a value");
    }
    return writer;
  }

  private CellWriter newWriter() {
    for (String column : ingestion.options().key(table)) {
      if (rows.columns().find(column) < 0) {
        throw JsonText.bad(
            "the row has no value for %s, which is part of the key. Mend the row or --key"
                .formatted(ValueText.quote(column)));
      }
    }
    return (CellWriter)
        ingestion.writer(
            SourceTable.of(
                table, rows.columns().schema(), List.of(), SourceTable.Columns.OBSERVED));
  }

  @Override
  public String place() {
    return requireNonNull(input).place().get();
  }

  @Override
  public byte[] bytes() {
    JsonLines lines = requireNonNull(input).lines();
    LongLine longLine = lines.longLine();
    return longLine != null
        ? longLine.start()
        : Arrays.copyOfRange(lines.text(), lines.start(), lines.end());
  }
}
