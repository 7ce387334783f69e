package dev.sluice.internal.parquet;

import dev.sluice.internal.row.Storage;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.MessageType;

/** A flat Iceberg schema, and the Parquet schema that Iceberg gives it. */
public final class ParquetLayout {
  private final Schema schema;
  private final MessageType message;
  private final String schemaJson;
  private final List<Optional<ParquetColumn>> columns = new ArrayList<>();

  public ParquetLayout(Schema schema) {
    this.schema = schema;
    this.message = ParquetSchemaUtil.convert(schema, "table");
    this.schemaJson = SchemaParser.toJson(schema);
    Iterator<ColumnDescriptor> descriptors = message.getColumns().iterator();
    for (NestedField field : schema.columns()) {
      Storage storage = Storage.of(field.type());
      columns.add(
          storage == Storage.NONE
              ? Optional.empty()
              : Optional.of(new ParquetColumn(field, storage, descriptors.next())));
    }
  }

  public Schema schema() {
    return schema;
  }

  MessageType message() {
    return message;
  }

  Map<String, String> fileProperties() {
    return Map.of("iceberg.schema", schemaJson);
  }

  /** One for each column of the schema, empty where the column is not written. */
  List<Optional<ParquetColumn>> columns() {
    return columns;
  }
}
