package dev.sluice.internal.formats.json;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.SluiceException;
import dev.sluice.internal.formats.Reading;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonValuesTest {
  private final Reading reading = new Reading();
  @TempDir Path folder;

  /** JSON with apostrophes for quotes. */
  private Reading.Table read(String... lines) throws IOException {
    return reading.of(
        Files.writeString(folder.resolve("a.jsonl"), String.join("\n", lines).replace('\'', '"')));
  }

  private Reading.Table values(String... values) throws IOException {
    return read(Arrays.stream(values).map(value -> "{'v':" + value + "}").toArray(String[]::new));
  }

  @Test
  void valuesOfSeveralKindsStayApart() throws IOException {
    Reading.Table table =
        values(
            "7", "'7'", "'\\u0037'", "'\\'7\\''", "false", "'false'", "[]", "'[]'", "'n/a'", "''");

    assertThat(table.lines())
        .containsExactly(
            "7",
            "\"7\"",
            "\"7\"",
            "\"\\\"7\\\"\"",
            "false",
            "\"false\"",
            "[]",
            "\"[]\"",
            "n/a",
            "");
    assertThat(reading.notes).singleElement().asString().contains("\"v\"", "--schema");
  }

  @Test
  void computedFloatsAreDoublesAndPaddedOnesAreDecimals() throws IOException {
    assertThat(values("1.5", "0.30000000000000004").columns()).isEqualTo("v double");
    assertThat(values("1.50", "0.30000000000000004").columns()).isEqualTo("v decimal(38, 17)");
  }

  @Test
  void namesThatMeetInOneObjectAreRenamed() throws IOException {
    Reading.Table table =
        read("{'P':1,'n':1}", "{'p':'a','P':2,'P_2':true,'N':2}", "{'p':'b','p_2':false}");

    assertThat(table.columns()).isEqualTo("P long, n long, p_3 string, P_2 boolean");
    assertThat(table.lines()).containsExactly("1|1|NULL|NULL", "2|2|a|true", "NULL|NULL|b|false");
  }

  @Test
  void mongoDbsWrappersAreTheirValues() throws IOException {
    reading.key = List.of("_id");
    Reading.Table table =
        read(
            "{'_id':{'$oid':'507f1f77bcf86cd799439011'},'n':{'$numberInt':'3'},"
                + "'at':{'$date':{'$numberLong':'-86400000'}},'x':{'$numberDouble':'-Infinity'},"
                + "'d':{'$numberDecimal':'0.10'}}",
            "{'_id':{ '$oid' : '507f1f77bcf86cd799439012'"
                + " },'n':{'$numberLong':'9223372036854775807'},"
                + "'at':{'$date':'2024-02-29T23:59:59.5Z'},'x':2.5,'d':3}");

    assertThat(table.columns())
        .isEqualTo("_id string, n long, at timestamptz, x double, d decimal(18, 2)");
    assertThat(table.lines())
        .containsExactly(
            "507f1f77bcf86cd799439011|3|1969-12-31T00:00:00Z|-Infinity|0.10",
            "507f1f77bcf86cd799439012|9223372036854775807|2024-02-29T23:59:59.5Z|2.5|3.00");
  }

  /** A row whose members are in another order than the columns is read by other code. */
  @Test
  void theOrderOfMembersMakesNoDifferenceEvenToADamagedRow() throws IOException {
    String members =
        "'number':-12.5e1, 'a_rather_long_name':'x\\n','day':'2024-02-29',"
            + "'o':{'l':[1,null,{'k':[]}],'m':[{'a':123456789012},{}] ,'b':true}}";
    String damage = "{}[],:'\\ 0e.-nx";
    Random random = new Random(1);
    int good = 0;
    for (int round = 0; round < 150; round++) {
      StringBuilder text = new StringBuilder(members);
      int at = 1 + random.nextInt(text.length() - 1);
      text.replace(at, at + random.nextInt(2), "" + damage.charAt(random.nextInt(damage.length())));
      List<String> inOrder = rowsOrNone("{'p':0,'q':0," + members, "{'p':0,'q':0," + text);

      assertThat(inOrder)
          .as(text.toString())
          .isEqualTo(rowsOrNone("{'p':0,'q':0," + members, "{'q':0,'p':0," + text));
      good += inOrder.size() / 2;
    }
    assertThat(good).isBetween(20, 130);
  }

  private List<String> rowsOrNone(String... lines) throws IOException {
    try {
      return read(lines).lines();
    } catch (SluiceException e) {
      return List.of();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2024-1-2",
        "2024.01.02",
        "0000-00-00",
        "2023-02-29",
        " 2024-01-02",
        "2016-12-31T23:59:60Z",
        "2024-01-02T24:00:00",
        "2024-01-02T10:00:00.1234567Z",
        "2024-01-02T10:00:00+01:00[Europe/Paris]",
        "20240102"
      })
  void aStringThatNoTimeHoldsExactlyStaysAsItIs(String text) throws IOException {
    Reading.Table table = values("'" + text + "'");

    assertThat(table.columns()).isEqualTo("v string");
    assertThat(table.lines()).containsExactly(text);
  }
}
