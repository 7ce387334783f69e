package dev.sluice.internal.csv;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.Reading;
import dev.sluice.load.CsvOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The text format of PostgreSQL's COPY, as a file of its own. */
class CopyTextTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"\n", "\r\n"})
  void escapesAreThoseOfPostgres(String end) throws IOException {
    Reading reading = new Reading();
    reading.csv =
        new CsvChoices(
            CsvOptions.Dialect.POSTGRES, null, null, null, null, false, null, null, null, null);
    String text =
        String.join(
            end,
            "n\tsaid",
            "1\t\"up\\tand\\r\\ndown",
            "2\t\\\\N\\\\.",
            "\\N\t\\N",
            "4\t\\303\\251\\x41\\xZ\\Z\\f\\v\\1018",
            "5\t",
            "6\tNULL",
            "\\.",
            "");
    Reading.Table table = reading.of(Files.writeString(folder.resolve("rows.tsv"), text));
    assertThat(table.columns()).isEqualTo("n long, said string");
    assertThat(table.lines())
        .containsExactly(
            "1|\"up\tand\r\ndown", "2|\\N\\.", "NULL|NULL", "4|éAxZZ\f\013A8", "5|", "6|NULL");
    assertThat(table.rows().get(5)).doesNotContainNull();
  }
}
