package dev.sluice.cli.internal.load;

import com.fasterxml.jackson.databind.util.RawValue;
import dev.sluice.cli.internal.output.Console;
import dev.sluice.cli.internal.output.Figures;
import dev.sluice.cli.internal.output.JsonPrinter;
import dev.sluice.cli.internal.output.RowPrinter;
import dev.sluice.cli.internal.output.TablePrinter;
import dev.sluice.internal.columns.CommonTypes;
import dev.sluice.load.LoadPreview;
import java.io.IOException;
import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** What {@code load --dry-run} prints. */
final class PreviewReport {
  private PreviewReport() {}

  static void print(Console console, String table, LoadPreview preview) throws IOException {

    console.print("Columns: %s", LoadReport.columns(preview.schema().orElseThrow()));
    StringWriter rows = new StringWriter();
    new TablePrinter(rows, names(preview))
        .printAll(preview.firstRows(), RowPrinter::values, Long.MAX_VALUE);
    console.print("First rows:%n%s", rows.toString().stripTrailing());
    console.print(
        "Would load %s into %s%s. Nothing was written.",
        Figures.count(preview.filesLoaded().size(), "file"),
        preview.createdTable() ? "the new table " : "",
        table);
    LoadReport.printCounts(console, preview, "");
  }

  static Map<String, Object> json(String table, LoadPreview preview) throws IOException {
    Map<String, Object> json = LoadReport.json(table, preview);
    json.put("dry_run", true);
    json.put("columns", columns(preview).stream().map(PreviewReport::json).toList());
    StringWriter rows = new StringWriter();
    JsonPrinter.lines(rows, names(preview))
        .printAll(preview.firstRows(), RowPrinter::values, Long.MAX_VALUE);
    json.put("first_rows", rows.toString().lines().map(RawValue::new).toList());
    return json;
  }

  private static Map<String, Object> json(NestedField column) {
    Map<String, Object> json = new LinkedHashMap<>();
    json.put("name", column.name());
    json.put("type", CommonTypes.describe(column.type()));
    json.put("required", column.isRequired());
    return json;
  }

  private static List<NestedField> columns(LoadPreview preview) {
    return preview.schema().map(Schema::columns).orElse(List.of());
  }

  private static List<String> names(LoadPreview preview) {
    return columns(preview).stream().map(NestedField::name).toList();
  }
}
