package dev.sluice.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.load.CsvOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** CSV and JSON Lines. */
class RowFilesTest extends FileFixture {
  @BeforeEach
  void intoOneTable() {
    options.table(TABLE).key(null, List.of("id"));
  }

  @Test
  void rowsOfCsvAreUpsertsWithTypesAsLoadInfersThem() {
    ingest(
        append(
            "a.csv",
            "\uFEFFid;zip;price;day;note\r\n"
                + "1;007;1.5;2025-01-02;a\r\n\r\n"
                + "2;010;2.25;;\"x;\"\"y\"\"\r\n"
                + "z\"\r\n"
                + "1;008;3;2025-01-03;\"\"\r\n"));
    assertThat(columns())
        .containsExactly(
            "id long", "zip string", "price decimal(18, 2)", "day date", "note string");
    assertThat(rows()).containsExactly("1,008,3.00,2025-01-03,", "2,010,2.25,NULL,x;\"y\"\r\nz");
  }

  @Test
  void csvMeansWhatItMeansToLoad() {
    String text = "id;paid;sum\n7;24.12.2024;3.400,75\n;;\n8;02.01.2025;0,5\n";
    pipe(text);
    options.table(TableIdentifier.of("db", "copy"));
    ingest(append("a.csv", text));

    assertThat(columns()).containsExactly("id long", "paid date", "sum decimal(18, 2)");
    assertThat(rows())
        .containsExactly("7,2024-12-24,3400.75", "8,2025-01-02,0.50")
        .isEqualTo(rows("db.copy", "id", "paid", "sum"));
  }

  @Test
  void theOptionsForCsvHoldWhileAFileGrows() {
    format.csv(
        CsvOptions.builder()
            .skipLines(2)
            .quote('\'')
            .nulls(List.of("?"))
            .dateOrder(CsvOptions.DateOrder.MDY)
            .build());
    ingest(append("a.csv", "Bob's list\r\n\r\nid,day,note\r\n1,03/04/2025,'a,\r\nb'\r\n"));

    assertThat(ingest(append("a.csv", "2,?,?\r\n")).events()).isOne();
    assertThat(rows()).containsExactly("1,2025-03-04,a,\r\nb", "2,NULL,NULL");
  }

  @Test
  void aTotalIsNeverStoredEvenWhereItFitsTheTable() {
    ingest(append("a.csv", "id,n\nx,1\n"));
    Path file = append("b.csv", "id,n\ny,2\nz,3\nTotal,5\n");

    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(file))).contains("--skip-footer 1");
    assertThat(stops(ErrorCode.BAD_INPUT, () -> pipe("id,n\ny,2\nz,3\nTotal,5")))
        .contains("line 4");
    format.csv(CsvOptions.builder().skipFooter(1).build());
    ingest(file);
    assertThat(rows()).containsExactly("x,1", "y,2", "z,3");
  }

  @Test
  void theTableRemembersHowEarlierFilesWereWritten() {
    ingest(append("a.csv", "id,n,city,day\n1,NULL,NULL,31/01/2025\n2,5,Oslo,30/01/2025\n"));
    ingest(append("b.csv", "id,n,city,day\n3,6,NULL,01/02/2025\n"));

    assertThat(rows("db.t", "id", "day")).contains("3,2025-02-01");
    assertThat(list(IcebergGenerics.read(table()).build()))
        .map(row -> row.getField("city"))
        .containsExactlyInAnyOrder(null, "Oslo", null);
  }

  @Test
  void jsonMeansWhatItMeansToLoadAlsoInALaterRun() {
    ingest(
        append(
            "a.jsonl",
            json("{'id':'1','s':'a','S':{'$oid':'507f1f77bcf86cd799439011'}}\n{'id':1}\n")));
    Path file = append("a.jsonl", json("{'id':'2','S':'b'}\n{'id':3,'s':5}\n"));

    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file))).contains("line 4", "--schema");
    assertThat(columns()).containsExactly("id string", "s string", "S_2 string");
    assertThat(rows())
        .containsExactly("\"1\",a,507f1f77bcf86cd799439011", "\"2\",NULL,b", "1,NULL,NULL");
  }

  @Test
  void aLaterFileMayOrderAddAndLackColumns() {
    append("in/1.csv", "id,a,b\n1,x,1\n2,y,2\n");
    append("in/2.csv", "B,id,c\n3,2,true\n");
    append("in/3.tsv", "d\tID\n2025-01-01 10:00:00\t3\n");
    ingest(folder.resolve("in"));
    assertThat(rows())
        .containsExactly(
            "1,x,1,NULL,NULL", "2,NULL,3,true,NULL", "3,NULL,NULL,NULL,2025-01-01T10:00:00");
  }

  @Test
  void aCodeIsNotTakenForANumberUntilTheUserSaysSo() {
    ingest(append("a.csv", "id,n\n1,5\n"));
    Path file = append("a.csv", "2,007\n");
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file)))
        .contains("a.csv, line 3", "\"007\"", "--schema");
    options.schema(null, "n long");
    ingest(file);
    assertThat(rows()).containsExactly("1,5", "2,7");
  }

  @Test
  void typesAreGuessedFromRowsFarAhead() {
    ingest(file("a.csv", "id,n", 30_000, i -> i + "," + (i == 29_999 ? "0.125" : "1234567")));
    ingest(
        file(
            "b.jsonl",
            json("{'id':0,'m':1}"),
            20_000,
            i -> json("{'id':%d,'m':%s}".formatted(i, i == 19_999 ? "0.5" : "1"))));
    assertThat(columns()).containsExactly("id long", "n decimal(18, 3)", "m double");
  }

  @Test
  void aGuessFromTheFirstRowsGivesWayToALateDateOrderWordForNullOrFirstValue() {
    ingest(
        file(
            "a.csv",
            "id,day,n",
            60_000,
            i -> i + (i == 59_999 ? ",13/02/2025,N/A" : ",01/01/2025,1")));
    assertThat(rows()).hasSize(60_000).contains("59999,2025-02-13,NULL");

    ingest(file("b.csv", "id,late", 60_000, i -> (60_000 + i) + "," + (i == 59_999 ? "7" : "")));
    assertThat(columns()).containsExactly("id long", "day date", "n long", "late long");
  }

  @Test
  void jsonFractionsAreDecimalsIfTheirWriterPadsThemOrADoubleWouldChangeThem() {
    Path file =
        append(
            "a.jsonl",
            json(
                "{'id':1,'price':19.90,'ratio':19.99,'exact':0.12345678901234567891}\n"
                    + "{'id':2,'price':5.25,'ratio':0.125,'exact':1.5}\n"));
    ingest(file);
    assertThat(columns())
        .containsExactly(
            "id long", "price decimal(18, 2)", "ratio double", "exact decimal(38, 20)");
    assertThat(rows())
        .containsExactly(
            "1,19.90,19.99,0.12345678901234567891", "2,5.25,0.125,1.50000000000000000000");

    append("a.jsonl", json("{'id':3,'ratio':12345678901234567891}\n"));
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file)))
        .contains("line 3", "does not fit double");
  }

  @Test
  void jsonKeepsEveryDigitAndItsNesting() {
    ingest(
        append(
            "a.jsonl",
            json(
                """
                {'id':1,'big':12345678901234567890.123,'at':'2025-01-01T10:00:00+02:00','tags':['a',null],'o':{'x':1},'mixed':1}
                {'id':2,'big':1,'at':null,'tags':[],'o':{'y':'\\ud83d\\ude00\\n'},'mixed':{'k':[1.0]},'never':null}
                """)));
    assertThat(columns())
        .containsExactly(
            "id long",
            "big decimal(38, 3)",
            "at timestamptz",
            "tags list<string>",
            "o struct<x: long, y: string>",
            "mixed string");
    ingest(append("a.jsonl", json("{'id':3,'o':{'z':true}}\n")));
    assertThat(rows())
        .containsExactly(
            "1,12345678901234567890.123,2025-01-01T08:00:00Z,[a, null],Record(1, null, null),1",
            "2,1.000,NULL,[],Record(null, 😀\n, null),{\"k\":[1.0]}",
            "3,NULL,NULL,NULL,Record(null, null, true),NULL");
  }

  private static String tagged(String kind, String... rows) {
    return (kind.equals("csv") ? "_change_type,id,v\n" : "") + moreTagged(kind, rows);
  }

  private static String moreTagged(String kind, String... rows) {
    return Arrays.stream(rows)
        .map(
            row ->
                kind.equals("csv")
                    ? row
                    : json(
                        "{'_change_type':'%s','id':%s,'v':'%s'}"
                            .formatted((Object[]) row.split(",", -1))))
        .collect(Collectors.joining("\n", "", "\n"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "jsonl"})
  void anOldRowAtTheEndWaitsForItsUpdate(String kind) {
    Path file =
        append(
            "a." + kind,
            tagged(kind, "INSERT,1,a", ",2,b", "INSERT,3,c", "DELETE,3,", "UPDATE_BEFORE,1,a"));
    ingest(file);
    assertThat(notes).singleElement().asString().contains("UPDATE_BEFORE");
    assertThat(columns()).containsExactly("id long", "v string");
    assertThat(rows()).containsExactly("1,a", "2,b");
    append("a." + kind, moreTagged(kind, "UPDATE_AFTER,9,a", "UPDATE_BEFORE,2,b", "UPDATE,2,c"));
    ingest(file);
    assertThat(rows()).containsExactly("2,c", "9,a");
  }

  @Test
  void anUpdateMayBeInTheNextFile() {
    append("in/1.csv", tagged("csv", "INSERT,1,a", "UPDATE_BEFORE,1,a"));
    ingest(folder.resolve("in"));
    append("in/2.csv", tagged("csv", "UPDATE_AFTER,2,a", "INSERT,1,new"));
    ingest(folder.resolve("in"));
    assertThat(ingest(folder.resolve("in")).events()).isZero();
    assertThat(rows()).containsExactly("1,new", "2,a");
  }

  @Test
  void aBadUpdateLeavesItsOldRowForWhenItIsMended() {
    String start = tagged("csv", "INSERT,1,a", "UPDATE_BEFORE,1,a");
    for (String bad : List.of("UPDATE_AFTER,,a\n", "UPDTAE_AFTER,2,a\n")) {
      assertThat(
              stops(
                  ErrorCode.BAD_EVENT, () -> ingest(file("a.csv", (start + bad).getBytes(UTF_8)))))
          .contains("line 4");
      assertThat(rows()).containsExactly("1,a");
    }
    ingest(file("a.csv", (start + "UPDATE_AFTER,2,a\n").getBytes(UTF_8)));
    assertThat(rows()).containsExactly("2,a");
  }

  @Test
  void randomTagsGiveWhatAMapDoes() {
    List<String> tags = List.of("INSERT", "UPDATE", "UPDATE_BEFORE", "UPDATE_AFTER", "DELETE");
    for (int seed = 0; seed < Integer.getInteger("sluice.seeds", 4); seed++) {
      Random random = new Random(seed);
      List<String> rows = new ArrayList<>();
      Map<Integer, String> expected = new HashMap<>();
      for (int i = 0; i < 60; i++) {
        String tag = tags.get(random.nextInt(tags.size()));
        int id = random.nextInt(25);
        if (tag.equals("UPDATE_BEFORE")) {
          boolean mayMove =
              i == 0 || !rows.get(rows.size() - 1).startsWith("UPDATE_AFTER," + id + ",");
          rows.add(tag + "," + id + ",old");
          expected.remove(id);
          tag = "UPDATE_AFTER";
          id = mayMove && random.nextBoolean() ? random.nextInt(25) : id;
        }
        rows.add(tag + "," + id + ",v" + i);
        expected.put(id, tag.equals("DELETE") ? null : id + ",v" + i);
      }
      expected.values().removeIf(Objects::isNull);
      String kind = seed % 2 == 0 ? "csv" : "jsonl";
      options.table(TableIdentifier.of("db", "t" + seed)).commitRows(17);
      ingest(append(seed + "." + kind, tagged(kind, rows.toArray(String[]::new))));
      assertThat(rows("db.t" + seed, "id", "v"))
          .as("seed " + seed)
          .containsExactlyInAnyOrderElementsOf(expected.values());
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE_AFTER,1,x UPDATE_BEFORE,1,a UPDATE_AFTER,2,y",
        "UPDATE,1,x UPDATE_BEFORE,1,a UPDATE_BEFORE,2,b UPDATE_AFTER,2,y",
        "UPDATE,1,x UPDATE_BEFORE,1,a INSERT,2,y"
      })
  void anOldRowOutOfPlaceNeverDeletes(String changes) {
    Path file = append("a.csv", tagged("csv", ("INSERT,1,a INSERT,2,b " + changes).split(" ")));
    for (int run = 0; run < 2; run++) {
      assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file)))
          .contains("line 5", "directly before");
    }
    options.deadLetter(TableIdentifier.of("db", "bad"));
    assertThat(ingest(file).rejected()).isOne();
    assertThat(rows()).containsExactly("1,x", "2,y");
  }

  @Test
  void badRowsStopAtTheirLineOrBecomeDeadLetters() {
    options.schema(null, "n int");
    append("in/1.csv", "id,n,_CHANGE_TYPE\n1,1,\n2,x,\n3\n4,4,delete\n,5,\n\"6\"x,6,\n7,7,\n");
    Path lines =
        append(
            "2.jsonl",
            json(
                "[1]\n"
                    + "{'id':8,'n':1.5}\n"
                    + "{'id':9,}\n"
                    + "{'id':10,'id':11}\n"
                    + "{'id':12,'_Change_Type':1}\n"
                    + "{'n':1}\n"
                    + "{'id':13}\n"));
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(folder.resolve("in"))))
        .contains("1.csv, line 3", "\"x\"", "--dead-letter");
    assertThat(rows()).containsExactly("1,1");
    options.deadLetter(TableIdentifier.of("db", "bad"));
    ingest(folder.resolve("in"));
    ingest(lines);
    assertThat(rows()).containsExactly("1,1", "13,NULL", "7,7");
    assertThat(rows("db.bad", "place").stream().map(place -> place.replaceAll(".*/|, line", "")))
        .containsExactlyInAnyOrder(
            "1.csv 3",
            "1.csv 4",
            "1.csv 5",
            "1.csv 6",
            "1.csv 7",
            "2.jsonl 1",
            "2.jsonl 2",
            "2.jsonl 3",
            "2.jsonl 4",
            "2.jsonl 5",
            "2.jsonl 6");
    assertThat(rows("db.bad", "event")).contains("4,4,delete", "[1]");
  }

  @Test
  void aTableWithNoKeyTakesOnlyInserts() {
    options.key(null, List.of());
    Path file = append("a.csv", tagged("csv", "INSERT,1,a", ",1,a", "UPDATE,1,b"));
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file))).contains("line 4", "--key");
    assertThat(rows()).containsExactly("1,a", "1,a");
  }

  @Test
  void whatIsNoTableOfRowsIsRefused() {
    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(append("a.csv", "1,2\n3,4\n"))))
        .contains("looks like data");
    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(append("b.csv", "a,b\n3,4\n"))))
        .contains("\"id\"");
    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(append("c.csv", "id,b\n3,\"4\n5,6\n"))))
        .contains("line 2", "quote");
    assertThat(
            stops(
                ErrorCode.BAD_EVENT,
                () -> ingest(append("nan.jsonl", json("{'id':1,'v':-Infinity}\n")))))
        .contains("in quotes");
    format.maxRowSize(new ByteSize(20));
    stops(
        ErrorCode.BAD_EVENT,
        () -> ingest(append("d.jsonl", json("{'id':1,'v':'far too long a value'}\n"))));
    stops(
        ErrorCode.LIMIT_EXCEEDED,
        () -> ingest(append("d.csv", "id,v\n1,this is far too long a value\n")));
    options = IngestOptions.builder();
    assertThat(stops(ErrorCode.INVALID_ARGUMENT, () -> ingest(append("e.csv", "id\n1\n"))))
        .contains("--table");
    assertThat(lake.find(TABLE)).isEmpty();
  }
}
