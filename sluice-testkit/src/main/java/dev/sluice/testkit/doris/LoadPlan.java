package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** How a load's fields become a table's rows, and which rows are filtered. */
final class LoadPlan {
  private static final Column DELETE_SIGN =
      new Column(
          -1,
          "__DORIS_DELETE_SIGN__",
          Type.of(Type.Kind.TINYINT),
          false,
          false,
          "0",
          "",
          "",
          false,
          "");
  private static final AtomicLong INCREMENTS = new AtomicLong();

  record Batch(List<Write.Row> rows, List<String> errors) {}

  private final TableDefinition table;
  private final LoadOptions options;
  private final Settings settings;
  private final Casts casts;
  private final ColumnMapping mapping;
  private final @Nullable Column sequence;
  private final @Nullable Predicate<Map<String, String>> deleteCondition;

  LoadPlan(TableDefinition table, LoadOptions options, Settings settings) {
    this.table = table;
    this.options = options;
    this.settings = settings;
    casts = new Casts(settings, options.zone);
    mapping = new ColumnMapping(table, options, casts);
    sequence = sequence();
    deleteCondition = deleteCondition();
    if (options.partial
        && !Boolean.parseBoolean(table.property(TableDefinition.MERGE_ON_WRITE, "true"))) {
      throw new DorisException("Only unique key merge on write support partial update");
    }
    table.columns().stream()
        .filter(column -> !mapping.fills(column.name()))
        .forEach(this::checkOmitted);
  }

  private void checkOmitted(Column column) {
    if (options.partial && column.key()) {
      throw new DorisException(
          "Partial update should include all key columns, missing: " + column.name());
    } else if (!options.partial
        && !column.nullable()
        && column.defaultText() == null
        && !column.autoIncrement()
        && column.generatedFrom().isEmpty()) {
      throw new DorisException("Column has no default value. column: " + column.name());
    }
  }

  List<Column> columns() {
    return table.columns();
  }

  Batch convert(byte[] body) {
    Batch batch = new Batch(new ArrayList<>(), new ArrayList<>());
    for (BodyFormat.Line line : options.format.lines(body)) {
      try {
        batch.rows().add(row(line.fields(mapping.fields)));
      } catch (BadRow e) {
        batch.errors().add(e.getMessage());
      }
    }
    return batch;
  }

  private Write.Row row(Map<String, String> fields) throws BadRow {
    List<Object> values = new ArrayList<>();
    for (Column column : table.columns()) {
      values.add(value(column, fields));
    }
    if (!table.partitioning().holds(table.columns(), values)) {
      throw new BadRow("no partition for this tuple");
    }
    boolean delete =
        deleteCondition != null
            ? deleteCondition.test(fields)
            : table.model() == KeyModel.UNIQUE && !Objects.equals(value(DELETE_SIGN, fields), 0L);
    return new Write.Row(values, sequence == null ? null : value(sequence, fields), delete);
  }

  private @Nullable Object value(Column column, Map<String, String> fields) throws BadRow {
    ColumnMapping.Expression computed = mapping.computed(column.name());
    String field = mapping.field(column.name());
    Object value;
    if (!column.generatedFrom().isEmpty()) {
      value = value(table.column(column.generatedFrom()), fields);
    } else if (column.autoIncrement() && (field == null || fields.get(field) == null)) {
      value = INCREMENTS.incrementAndGet();
    } else if (computed != null) {
      value = casts.cast(computed.of(fields), column.type());
    } else if (field == null || !fields.containsKey(field)) {
      value = column.defaultValue(casts);
    } else {
      String text = fields.get(field);
      value = casts.cast(text, column.type());
      if (value == null && text != null && options.strict && !column.type().isNested()) {
        throw new BadRow(
            "column("
                + column.name()
                + ") value is incorrect while strict mode is true, src value is "
                + text);
      }
    }
    if (value == null && !column.nullable()) {
      throw new BadRow(
          "column(" + column.name() + ") values is null while columns is not nullable");
    }
    return value instanceof String text ? fit(text, column) : value;
  }

  private String fit(String text, Column column) throws BadRow {
    if (casts.fits(text, column.type())) {
      return text;
    }
    int length = column.type().size();
    if (!options.strict && settings.cutLongStrings && length > 0) {
      int characters = Math.min(length, text.codePointCount(0, text.length()));
      String cut = text.substring(0, text.offsetByCodePoints(0, characters));
      if (casts.fits(cut, column.type())) {
        return cut;
      }
    }
    throw new BadRow(
        "column_name[" + column.name() + "], the length of input is too long than schema");
  }

  private @Nullable Column sequence() {
    String named = options.header(TableDefinition.SEQUENCE_COLUMN, "");
    String mapped = table.property(TableDefinition.SEQUENCE_COLUMN, "");
    String type = table.property(TableDefinition.SEQUENCE_TYPE, "");
    if (mapped.isEmpty() && type.isEmpty()) {
      if (!named.isEmpty()) {
        throw new DorisException("There is no sequence column in the table");
      }
      return null;
    } else if (!mapping.fills(mapped.isEmpty() ? named : mapped)) {
      throw new DorisException("Table has sequence column, need to specify the sequence column");
    }
    return mapped.isEmpty()
        ? new Column(
            -1, named, TypeParser.parse(new Tokens(type)), false, true, null, "", "", false, "")
        : table.column(mapped);
  }

  private @Nullable Predicate<Map<String, String>> deleteCondition() {
    String mergeType = options.header("merge_type", "APPEND");
    String condition = options.header("delete", "");
    if (!Set.of("APPEND", "DELETE", "MERGE").contains(mergeType)) {
      throw new DorisException("Invalid merge type " + mergeType);
    } else if (mergeType.equals("MERGE") == condition.isEmpty()) {
      throw new DorisException("A delete condition goes with merge type MERGE, and only with it");
    } else if (mergeType.equals("APPEND")) {
      return null;
    } else if (table.model() != KeyModel.UNIQUE) {
      throw new DorisException("load by MERGE or DELETE is only supported in unique tables.");
    } else if (mergeType.equals("DELETE")) {
      return fields -> true;
    }
    Tokens tokens = new Tokens(condition);
    ColumnMapping.Expression left = mapping.expression(tokens, casts);
    tokens.expect("=");
    String right = tokens.literal();
    tokens.end();
    return fields -> right.equals(left.of(fields));
  }
}
