package dev.sluice.internal.formats.typed;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.columns.CommonTypes;
import dev.sluice.internal.row.MapKeys;
import dev.sluice.internal.row.Values;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Fits the columns of one file to those of the table, part by part. */
final class Conversions {
  /** For a column in which the file says that it has no value. */
  static final Conversion NO_VALUE =
      (data, cell, out) -> {
        throw new Conversion.Misfit(
            Casts.hex(data, cell),
            "is in a column that the file says is always NULL. Write the file again");
      };

  private final String file;
  private final @Nullable ZoneId zone;

  Conversions(String file, @Nullable ZoneId zone) {
    this.file = file;
    this.zone = zone;
  }

  /** Refuses a column whose shape is not the table's. */
  Conversion of(StoredField field, Type type, String path) {
    if (field.kind() == StoredField.Kind.UNTYPED) {
      return NO_VALUE;
    } else if (field.leaf() != null && type.isPrimitiveType()) {
      StoredValues stored = field.leaf().readAs(type);
      return stored.type().equals(type)
          ? stored.conversion()
          : stored.conversion().then(Casts.of(stored.type(), type, zone));
    } else if (field.kind() == StoredField.Kind.STRUCT && type.isStructType()) {
      return struct(field, type.asStructType().fields(), path);
    } else if ((field.kind() == StoredField.Kind.LIST && type.isListType())
        || (field.kind() == StoredField.Kind.MAP && type.isMapType())) {
      return entries(field, type.asNestedType().fields(), path);
    }
    throw mismatch(
        path,
        "is %s in the file, but %s in the table. Load into another table"
            .formatted(CommonTypes.describe(field.type(true)), CommonTypes.describe(type)));
  }

  private SluiceException mismatch(String path, String problem) {
    return new SluiceException(
        ErrorCode.TABLE_MISMATCH, "%s: %s %s.".formatted(file, ValueText.quote(path), problem));
  }

  /** Like {@link #of}, and it takes NULL too. */
  private Conversion part(StoredField field, NestedField part, String outer) {
    String path = outer + "." + part.name();
    Conversion conversion = of(field, part.type(), path);
    return (data, cell, out) -> {
      if (!Cells.isNull(data, cell)) {
        conversion.add(data, cell, out);
      } else if (part.isOptional()) {
        Cells.addNull(out);
      } else {
        throw new Conversion.Misfit(
            "NULL", "is in " + ValueText.quote(path) + ", which is required. Give it a value");
      }
    };
  }

  private Conversion struct(StoredField field, List<NestedField> wanted, String path) {
    ColumnNames names = ColumnNames.of(wanted);
    int[] sources = new int[wanted.size()];
    Arrays.fill(sources, -1);
    for (int source = 0; source < field.parts().size(); source++) {
      String name = field.parts().get(source).name();
      int target = names.find(name);
      if (target < 0 || sources[target] >= 0) {
        throw mismatch(
            path + "." + name,
            "is not in the table, where the fields are: "
                + names
                + ". Add it with --schema-changes evolve");
      }
      sources[target] = source;
    }
    Conversion[] parts = new Conversion[sources.length];
    Arrays.setAll(
        parts,
        target ->
            sources[target] >= 0
                ? part(field.parts().get(sources[target]), wanted.get(target), path)
                : absent(wanted.get(target), path));
    int[] cells = new int[field.parts().size()];
    return (data, cell, out) -> {
      cells[0] = Cells.payload(data, cell);
      for (int source = 1; source < cells.length; source++) {
        cells[source] = Cells.end(data, cells[source - 1]);
      }
      int struct = Cells.open(out);
      for (int target = 0; target < parts.length; target++) {
        parts[target].add(data, cells[Math.max(0, sources[target])], out);
      }
      Cells.close(out, struct);
    };
  }

  private Conversion absent(NestedField part, String outer) {
    if (part.isRequired() && part.writeDefault() == null) {
      throw mismatch(
          outer + "." + part.name(), "is required, but the file lacks it. Add it to the file");
    }
    return (data, cell, out) -> Values.add(out, part.type(), part.writeDefault());
  }

  private Conversion entries(StoredField field, List<NestedField> wanted, String path) {
    Conversion first = part(field.parts().get(0), wanted.get(0), path);
    Conversion value = wanted.size() == 1 ? null : part(field.parts().get(1), wanted.get(1), path);
    return (data, cell, out) -> {
      int entries = Cells.open(out);
      for (int at = Cells.payload(data, cell);
          at < Cells.end(data, cell);
          at = Cells.end(data, at)) {
        first.add(data, at, out);
        if (value != null) {
          at = Cells.end(data, at);
          value.add(data, at, out);
        }
      }
      Cells.close(out, entries);
      int twice = value == null ? -1 : MapKeys.findRepeated(out.array(), entries);
      if (twice >= 0) {
        throw new Conversion.Misfit(
            String.valueOf(Records.read(wanted.get(0).type(), out.array(), twice)),
            "is a key twice in the map "
                + ValueText.quote(path)
                + ", and readers would keep only one. Mend the value");
      }
    };
  }
}
