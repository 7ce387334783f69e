package dev.sluice.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.internal.columns.CommonTypes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonInputTest extends LakeTest {
  private static final ObjectMapper JACKSON = new ObjectMapper();

  /** JSON with apostrophes for quotes. */
  private Path json(String name, String... lines) {
    return file(name, Stream.of(lines).map(line -> line.replace('\'', '"')).toArray(String[]::new));
  }

  private String columns() {
    return CommonTypes.describe(table().schema().asStruct());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id':1,'n':'a}'}\n{'n':'b\\'{','id':2}\n{'id':1,'N':'c'}",
        "\uFEFF{'id':1,'n':'a}'}\r\n\r\n  {'id':2,'n':'b\\'{'}  \r\n{'id':1,'n':'c'}\r\n",
        "{'id':1,'n':'a}'}\r{'id':2,'n':'b\\'{'}\r{'id':1,'n':'c'}\r",
        "[{'id':1,'n':'a}'},{'id':2,'n':'b\\'{'},{'id':1,'n':'c'}]",
        "\n[\n {\n  'id': 1,\n  'n': 'a}'\n },\n {'id':2,'n':'b\\'{'}\n]\n[]\n[{'id':1,'n':'c'}]\n",
        "{\n  'id': 1,\n  'n': 'a}'\n}\n{\n  'id': 2,\n  'n': 'b\\'{'\n}\n{'id':1,'n':'c'}",
        "{'id':1,'n':'a}'}{'id':2,'n':'b\\'{'} {'id':1,'n':'c'}"
      })
  void everyLayoutGivesOneTableWhateverTheName(String text) {
    LoadResult result = load(keyed(file("export.txt", text.replace('\'', '"').getBytes(UTF_8))));

    assertThat(rows()).containsExactly("1,c", "2,b\"{");
    assertThat(result.rowsDropped()).isEqualTo(1);
    assertThat(result.dialects().get(0).flags()).containsEntry("--format", "json");
  }

  @Test
  void numbersKeepEveryDigit() {
    load(
        request(
            json(
                "a.jsonl",
                "{'l':9007199254740993,'d':0.1,'w':123456789012345678901234567890,'f':1e-7,'z':-0.0,'x':1.0000000000000000001e2,'s':1e400,'n':'NaN'}",
                "{'l':-9223372036854775808,'d':12345678901234567.891,'w':1,'f':0.30000000000000004,'z':2,'x':1,'s':1,'n':1.5}")));

    assertThat(columns())
        .isEqualTo(
            "struct<l: long, d: decimal(38, 3), w: decimal(38, 0), f: double, z: double, x:"
                + " decimal(38, 17), s: string, n: double>");
    assertThat(rows())
        .containsExactly(
            "-9223372036854775808,12345678901234567.891,1,0.30000000000000004,2.0,1.00000000000000000,1,1.5",
            "9007199254740993,0.100,123456789012345678901234567890,1.0E-7,-0.0,100.00000000000000001,1e400,NaN");
  }

  @Test
  void nestedValuesBecomeStructsListsAndMaps() {
    load(
        request(
                json(
                    "a.jsonl",
                    "{'who':{'name':'Ada','born':'1815-12-10'},'tags':['a',null],'mixed':1,'none':null,'by':{'7':[1.5]}}",
                    "{'who':{'Name':'Al','pets':[{'legs':4}],'hat':null},'tags':[],'mixed':{'a':"
                        + " 1},'cased':{'a':1,'A':2}}"))
            .schema("by map<int, list<float>>"));

    assertThat(columns())
        .isEqualTo(
            "struct<who: struct<name: string, born: date, pets: list<struct<legs: long>>, hat:"
                + " string>, tags: list<string>, mixed: string, none: string, by: map<int,"
                + " list<float>>, cased: struct<a: long, A_2: long>>");
    assertThat(list(IcebergGenerics.read(table()).build()))
        .map(Record::toString)
        .containsExactly(
            "Record(Record(Ada, 1815-12-10, null, null), [a, null], 1, null, {7=[1.5]}, null)",
            "Record(Record(Al, null, [Record(4)], null), [], {\"a\": 1}, null, null, Record(1,"
                + " 2))");
  }

  @Test
  void whatComesAfterTheSampleStillDecidesTheColumns() {
    String filler = "x".repeat(1000);
    Path input =
        file(
            "a.jsonl",
            "",
            2500,
            i ->
                (i < 2499
                        ? "{'id':%d,'f':'%s','l':[],'o':{},'m':{'k%d':1}}"
                        : "{'id':%d,'f':'%s','l':[1],'o':{'a':true},'m':{'k%d':1.5},'late':2}")
                    .formatted(i, filler, i)
                    .replace('\'', '"'));

    load(keyed(input));

    assertThat(columns())
        .isEqualTo(
            "struct<id: long, f: string, l: list<long>, o: struct<a: boolean>, m: map<string,"
                + " decimal(18, 1)>, late: long>");
    assertThat(notes).anyMatch(note -> note.contains("line 2501"));
    assertThat(rows()).hasSize(2500);
  }

  @Test
  void aListThatIsEmptyInTheSampleDoesNotTurnNumbersIntoText() {
    String filler = "x".repeat(1000);
    load(
        request(
            file(
                "a.jsonl",
                "",
                2500,
                i -> "{\"f\":\"%s\",\"l\":[%s]}".formatted(filler, i < 2499 ? "" : "7"))));

    assertThat(columns()).isEqualTo("struct<f: string, l: list<long>>");
  }

  @Test
  void aTableRemembersMixedKindsAndRenamedMembers() {
    load(keyed(json("a.jsonl", "{'id':'1','q':1,'Q':2,'s':'x'}", "{'id':1}")));
    load(keyed(json("b.jsonl", "{'id':'1','Q':3}", "{'id':'2','q':4}")));

    assertThat(rows())
        .containsExactly("\"1\",NULL,3,NULL", "\"2\",4,NULL,NULL", "1,NULL,NULL,NULL");
    assertThat(refused(ErrorCode.BAD_ROW, keyed(json("c.jsonl", "{'id':3,'s':5}"))))
        .contains("line 1", "--schema");
  }

  @Test
  void aDeleteIsNotLoadedOverTheRowThatItDeletes() {
    Path input = json("a.jsonl", "{'id':1,'__op':'c'}", "{'id':1,'__op':'d'}");

    assertThat(refused(ErrorCode.BAD_INPUT, keyed(input).maxErrors(9)))
        .contains("a.jsonl, line 2", "ingest", "--change-column __op");
    load(keyed(input).schema("__op string"));
    assertThat(rows()).containsExactly("1,d");
  }

  @Test
  void onlyTheMixedPartOfAValueKeepsQuotes() {
    load(request(json("a.jsonl", "{'v':{'zip':'12','parts':[12,'12']}}")));

    assertThat(list(IcebergGenerics.read(table()).build()))
        .map(Record::toString)
        .containsExactly("Record(Record(12, [12, \"12\"]))");
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"id\":7}", "{\"id\":\"x\",\"ID\":1}"})
  void aKindOrANamesakeThatComesAfterTheSampleIsKeptApart(String last) {
    String filler = "x".repeat(1000);
    load(
        keyed(
            file(
                "a.jsonl",
                "",
                2500,
                i -> i < 2499 ? "{\"id\":\"%d\",\"f\":\"%s\"}".formatted(i, filler) : last)));

    assertThat(rows()).hasSize(2500);
  }

  @Test
  void badLinesAreSetAsideWithTheirPlaceAndCause() {
    load(keyed(json("a.jsonl", "{'id':1,'o':{'items':[{'price':1.5}]}}")));
    Path input =
        json(
            "b.jsonl",
            "{'id':2,'o':{'items':[{'price':1},{'price':1.55}]}",
            "{'id':3,'o':{'items':[{'price':1},{'price':1.55}]}}",
            "",
            "{'id':'4'}",
            "{'id':5,'o':{'colour':'red'}}",
            "{'id':6,'other':1}",
            "{'o':null}",
            "[7]",
            "{'id':8,'id':9}",
            "{'id':10,'other':null}");

    assertThat(refused(ErrorCode.BAD_ROW, request(input)))
        .startsWith("b.jsonl, line 1: the JSON ends too soon");
    LoadResult result = load(request(input).maxErrors(8));

    assertThat(result.rowsStored()).isEqualTo(1);
    assertThat(conflicts())
        .map(
            bad ->
                bad.row().line()
                    + " "
                    + bad.column()
                    + " "
                    + bad.value()
                    + " "
                    + bad.reason().split("[.,] ")[0])
        .containsExactly(
            "1 null null the JSON ends too soon",
            "2 o 1.55 at .items[1].price does not fit decimal(18",
            "4 id 4 is not written as JSON writes a long",
            "5 o red at .colour has no field in the struct",
            "6 other 1 has no column in the table",
            "7 id null is NULL",
            "8 null null this is an array",
            "9 null null the name \"id\" occurs twice");
    assertThat(conflicts().get(2).text()).isEqualTo("{\"id\":\"4\"}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "[{'a':1},~{'a':2}|line 3: the array is still open at the end",
        "[{'a':1},~{'a':'2}]|line 2: the object that starts here is still open",
        "[{'a':1}~{'a':2}]|line 2: a comma is missing",
        "[{'a':1},~]|line 2: the array ends with a comma",
        "[{'a':1},~~2]|line 3: this is not a JSON object",
        "[{'a':1},~{'a':'2},{'a':'3}]|row 2, which starts on line 2: this is not JSON"
      })
  void aBrokenArrayCannotBeSetAside(String text, String message) {
    assertThat(refused(ErrorCode.BAD_INPUT, request(json("a.json", text.split("~"))).maxErrors(9)))
        .startsWith("a.json, " + message);
  }

  @Test
  void rowsOfAnArrayAreCounted() {
    Path input = json("a.json", "[{'id':1},{'id':2},{'id':1}]");

    assertThat(refused(ErrorCode.DUPLICATE_KEY, keyed(input).onDuplicate(OnDuplicate.ERROR)))
        .startsWith("a.json, row 3: the key id=\"1\" is already in a.json, row 1.");
  }

  @Test
  void inputPastALimitIsRefused() {
    String wide =
        IntStream.range(0, 400)
            .mapToObj(i -> "'f" + i + "':1")
            .collect(Collectors.joining(",", "{", "}"));
    assertThat(
            refused(
                ErrorCode.LIMIT_EXCEEDED,
                request(json("a.jsonl", "{'a':" + "[".repeat(100_000))).maxErrors(9)))
        .contains("a.jsonl, line 1", "--max-depth");
    assertThat(refused(ErrorCode.LIMIT_EXCEEDED, request(json("b.jsonl", wide)).maxColumns(300)))
        .contains("--max-columns");
    assertThat(
            refused(
                ErrorCode.LIMIT_EXCEEDED,
                request(file("c.jsonl", "", 400, i -> "{\"f" + i + "\":1}")).maxColumns(300)))
        .contains("c.jsonl", "--max-columns");
    assertThat(
            refused(
                ErrorCode.LIMIT_EXCEEDED, request(json("d.json", "[{'a':'" + "x".repeat(3 << 20)))))
        .contains("d.json, row 1: the row is longer");
    assertThat(
            refused(
                ErrorCode.LIMIT_EXCEEDED,
                request(json("e.jsonl", "{'l':[" + wide + ",{}".repeat(100_000) + "]}"))))
        .contains("e.jsonl, line 1: the row is longer");
  }

  @Test
  void namesThatIcebergCannotTellApartAreRefused() {
    assertThat(refused(ErrorCode.BAD_INPUT, request(json("a.jsonl", "{'a.b':1,'a':{'b':2}}"))))
        .contains("a.b", "Rename");
    assertThat(refused(ErrorCode.BAD_INPUT, request(json("b.jsonl", "{'':1}"))))
        .contains("no name");
  }

  @Test
  void aMapCannotHoldAKeyTwice() {
    Path input =
        json(
            "a.jsonl",
            "{'m':{'a':1,'\\u0061':2}}",
            "{'m':[['a',1],['a',2]]}",
            "{'m':[['a',1],['b',2]]}");

    assertThat(load(request(input).schema("m map<string, int>").maxErrors(2)).rowsRejected())
        .isEqualTo(2);
    assertThat(list(IcebergGenerics.read(table()).build()).get(0).get(0))
        .isEqualTo(Map.of("a", 1, "b", 2));
  }

  @Test
  void formatsMixInInputOrder() throws IOException {
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write("{\"Price\":2.25,\"ID\":1,\"extra\":true}\n{\"id\":2}".getBytes(UTF_8));
    }

    load(
        keyed(
            file("a.csv", "id,price", "1,1", "2,5", "3,7"),
            file("b.jsonl.gz", zipped.toByteArray())));

    assertThat(rows()).containsExactly("1,2.25,true", "2,NULL,NULL", "3,7.00,NULL");
  }

  @Test
  void aFolderOfTwoFormatsIsRefusedUnlessOneIsNamed() {
    file("in/a.csv", "id", "1");
    json("in/b.json", "{'id':2}");

    assertThat(refused(ErrorCode.BAD_INPUT, keyed(folder.resolve("in"))))
        .contains("a.csv is CSV", "b.json is JSON", "--format");
    assertThat(load(keyed(folder.resolve("in")).format(InputFormat.CSV)).filesSkipped())
        .singleElement()
        .matches(skipped -> skipped.file().endsWith("b.json"));
    assertThat(rows()).containsExactly("1");
    load(keyed(folder.resolve("in")).format(InputFormat.JSON));
    assertThat(rows()).containsExactly("1", "2");
  }

  @Test
  void aKilledLoadResumesWithItsNestedColumns() {
    LoadRequest.Builder request =
        keyed(json("a.jsonl", "{'id':1,'l':[{'a':1}]}", "{'id':1,'l':[{'a':2}]}"));
    killAt("checksum", request);

    assertThat(load(request).stagesReused()).containsExactly("parse", "duplicates", "write");
    assertThat(list(IcebergGenerics.read(table()).build()))
        .map(Record::toString)
        .containsExactly("Record(1, [Record(2)])");
  }

  /** Jackson writes the files, and Iceberg's reader must give back what Jackson was given. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void randomDocumentsComeBackWhole(int seed) throws IOException {
    Random random = new Random(seed);
    memory = ByteSize.mebibytes(2);
    Supplier<Object> values = values(random, 3);
    Map<Object, Object> expected = new HashMap<>();
    List<Object> written = new ArrayList<>();
    for (int i = 0; i < 1500; i++) {
      Map<String, Object> row = new LinkedHashMap<>();
      row.put("id", (long) random.nextInt(1000));
      row.put("v", values.get());
      row.put("pad", "é\\\"}\n".repeat(random.nextInt(300) == 0 ? 5000 : 1));
      written.add(row);
      expected.put(row.get("id"), plain(row));
    }
    StringBuilder lines = new StringBuilder();
    for (Object row : written) {
      lines.append(JACKSON.writeValueAsString(row)).append('\n');
    }
    String text =
        seed % 2 == 0
            ? lines.toString()
            : JACKSON.writerWithDefaultPrettyPrinter().writeValueAsString(written);

    load(keyed(file("a.json", text.getBytes(UTF_8))));

    assertThat(list(IcebergGenerics.read(table()).build()).stream().map(JsonInputTest::plain))
        .hasSize(expected.size())
        .allMatch(row -> row.equals(expected.get(((Map<?, ?>) row).get("id"))));
  }

  /** Values of one random shape. */
  private static Supplier<Object> values(Random random, int depth) {
    int kind = depth == 0 ? 2 + random.nextInt(4) : depth == 3 ? 0 : random.nextInt(6);
    List<Supplier<Object>> parts =
        kind > 1
            ? List.of()
            : Stream.generate(() -> values(random, depth - 1)).limit(kind == 0 ? 6 : 1).toList();
    Supplier<Object> value =
        switch (kind) {
          case 0 ->
              () -> {
                Map<String, Object> object = new HashMap<>();
                parts.forEach(part -> object.put("f " + parts.indexOf(part), part.get()));
                object.keySet().removeIf(name -> random.nextInt(5) == 0);
                return object;
              };
          case 1 -> () -> Stream.generate(parts.get(0)).limit(random.nextInt(4)).toList();
          case 2 -> random::nextLong;
          case 3 -> random::nextBoolean;
          case 4 -> () -> BigDecimal.valueOf(random.nextLong(), random.nextInt(6));
          default -> () -> "\u0001😀\\".repeat(random.nextInt(3) * 30);
        };
    return () -> random.nextInt(8) == 0 ? null : value.get();
  }

  /** Structs as maps without their NULLs, and decimals without trailing zeros. */
  private static Object plain(Object value) {
    Map<Object, Object> fields = new HashMap<>();
    if (value instanceof Record struct) {
      struct
          .struct()
          .fields()
          .forEach(field -> fields.put(field.name(), plain(struct.getField(field.name()))));
    } else if (value instanceof Map<?, ?> map) {
      map.forEach((name, part) -> fields.put(name, plain(part)));
    } else if (value instanceof List<?> elements) {
      return elements.stream().map(JsonInputTest::plain).toList();
    } else {
      return value instanceof BigDecimal decimal ? decimal.stripTrailingZeros() : value;
    }
    fields.values().removeIf(Objects::isNull);
    return fields;
  }
}
