package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The report of conflicts is opened in spreadsheets, and holds whatever the input held. */
class ConflictsCsvTest {
  private static final List<String> FORMULAS =
      List.of("=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1+1", "  =1+1", "＝1+1", "a;=1+1;", "a\n=1+1");

  @TempDir Path folder;

  private String run(String input, String arguments) {
    return Run.of(
            Map.of("SLUICE_WAREHOUSE", folder.toString()), input, false, arguments.split("\\|"))
        .succeeded()
        .out();
  }

  private void load(String options) {
    run(
        FORMULAS.stream()
            .map(value -> '"' + value + "\",1\n")
            .collect(Collectors.joining("", "=n,m\n", "")),
        "load|-|--table|a.b|--delimiter|,|" + options);
  }

  @Test
  void noCellStartsAFormulaWhicheverDelimiterTheSpreadsheetExpects() {
    load("--max-errors|20|--schema|\"=n\" int");

    String report = run("", "conflicts|a.b|--format|csv");

    assertThat(report).contains(",'=n,'=1+1,", ",'@SUM(1),", "a;'=1+1;");
    assertThat(report.split("[,;\t\n]")).noneMatch(cell -> cell.matches("[ \"]*[-=+@＝].*"));
    assertThat(run("", "conflicts|a.b|--format|jsonl")).contains("\"value\":\"=1+1\"");
  }

  @Test
  void scannedRowsStayExact() {
    load("--max-errors|0");

    assertThat(run("", "scan|a.b|--format|csv")).startsWith("=n,m\n=1+1,1\n");
  }
}
