package dev.sluice.internal.columns;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.row.PartitionEncoder;
import dev.sluice.internal.text.OptionText;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Types.NestedField;

/** Reads {@code --partition-by}. */
public final class PartitionText {
  private static final Pattern CALL =
      Pattern.compile("(?s)([A-Za-z]+)(?:\\[(\\d+)\\])?\\s*\\((.*)\\)");
  private static final Pattern WIDTH = Pattern.compile("[1-9]\\d{0,8}");

  /**
   * One partition field.
   *
   * @param transform Iceberg's name for it
   * @param width the number of buckets or the width to truncate to; otherwise 0
   */
  public record Field(String column, String transform, int width) {
    public boolean needsTime() {
      return PartitionEncoder.isOfTime(transform);
    }

    void addTo(PartitionSpec.Builder spec, String source) {
      switch (transform) {
        case "year" -> spec.year(source);
        case "month" -> spec.month(source);
        case "day" -> spec.day(source);
        case "hour" -> spec.hour(source);
        case "bucket" -> spec.bucket(source, width);
        case "truncate" -> spec.truncate(source, width);
        case "void" -> spec.alwaysNull(source);
        default -> spec.identity(source);
      }
    }

    /** As {@code Transform.toString} writes it. */
    String icebergName() {
      return width == 0 ? transform : transform + "[" + width + "]";
    }
  }

  private PartitionText() {}

  public static List<Field> parse(String text) {
    return OptionText.items(text).stream().map(PartitionText::field).toList();
  }

  private static Field field(String item) {
    Matcher call = CALL.matcher(item);
    if (!call.matches()) {
      if (item.isEmpty()) {
        throw invalid(item);
      }
      return new Field(OptionText.unquote(item), "identity", 0);
    }
    String transform = call.group(1).toLowerCase(Locale.ROOT).replaceFirst("s$", "");
    List<String> arguments = new ArrayList<>(OptionText.items(call.group(3)));
    if (call.group(2) != null) {
      arguments.add(0, call.group(2));
    }
    if (arguments.size() == 1
        && (PartitionEncoder.isOfTime(transform) || transform.matches("identity|void"))) {
      return new Field(OptionText.unquote(arguments.get(0)), transform, 0);
    }
    if (arguments.size() == 2 && transform.matches("bucket|truncate")) {
      for (int width = 0; width < 2; width++) {
        if (WIDTH.matcher(arguments.get(width)).matches()) {
          return new Field(
              OptionText.unquote(arguments.get(1 - width)),
              transform,
              Integer.parseInt(arguments.get(width)));
        }
      }
    }
    throw invalid(item);
  }

  private static SluiceException invalid(String item) {
    return new SluiceException(
        ErrorCode.INVALID_ARGUMENT,
        "--partition-by: "
            + ValueText.quote(item)
            + " is not a partition field. Write a column, or year(c), month(c), day(c), hour(c),"
            + " bucket(16, c) or truncate(4, c).");
  }

  /** The partitioning of a new table. */
  public static PartitionSpec spec(List<Field> fields, Schema schema) {
    ColumnNames names = ColumnNames.of(schema);
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    for (Field field : fields) {
      NestedField source = schema.columns().get(names.require(field.column(), "--partition-by"));
      try {
        field.addTo(spec, source.name());
        spec.build();
      } catch (IllegalArgumentException | ValidationException e) {
        throw new SluiceException(
            ErrorCode.INVALID_ARGUMENT,
            "--partition-by cannot apply %s to the column %s, whose type is %s (%s). Choose another field, or name the type in --schema."
                .formatted(
                    field.transform(),
                    ValueText.quote(source.name()),
                    source.type(),
                    e.getMessage()),
            e);
      }
    }
    return spec.build();
  }

  /** A command that is left standing outlasts the renaming of a column. */
  private static boolean agreeByEarlierNames(List<Field> fields, Table table) {
    List<PartitionField> actual = table.spec().fields();
    return fields.size() == actual.size()
        && IntStream.range(0, fields.size())
            .allMatch(
                i ->
                    fields.get(i).icebergName().equals(actual.get(i).transform().toString())
                        && table.schemas().values().stream()
                            .map(schema -> schema.findColumnName(actual.get(i).sourceId()))
                            .anyMatch(fields.get(i).column()::equalsIgnoreCase));
  }

  /** Refuses fields that are not the table's. None agree with any. */
  public static void check(List<Field> fields, Table table) {
    if (agreeByEarlierNames(fields, table)) {
      return;
    }
    ColumnNames names = ColumnNames.of(table.schema());
    List<String> asked =
        fields.stream()
            .map(
                field ->
                    field.icebergName()
                        + "("
                        + names.names().get(names.require(field.column(), "--partition-by"))
                        + ")")
            .toList();
    List<String> actual =
        table.spec().fields().stream()
            .map(
                field ->
                    field.transform() + "(" + table.schema().findColumnName(field.sourceId()) + ")")
            .toList();
    if (!asked.isEmpty() && !asked.equals(actual)) {
      throw new SluiceException(
          ErrorCode.TABLE_MISMATCH,
          "--partition-by says %s, but the table has %s. Leave --partition-by out, or write to a new table."
              .formatted(
                  String.join(", ", asked),
                  actual.isEmpty() ? "no partitions" : String.join(", ", actual)));
    }
  }
}
