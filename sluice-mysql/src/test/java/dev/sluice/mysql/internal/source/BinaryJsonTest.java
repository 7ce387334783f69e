package dev.sluice.mysql.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The bytes are from MySQL's log, and the text from a query. MariaDB has no binary JSON. */
class BinaryJsonTest {
  private static Recording recording;

  @BeforeAll
  static void open() throws Exception {
    recording = new Recording(Recording.Flavor.MYSQL, "json", "CREATE TABLE t (document JSON)");
  }

  @AfterAll
  static void close() throws Exception {
    recording.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'null'",
        "'true'",
        "'-32768'",
        "'1.5'",
        "'\"\"'",
        "'[[], {}, [[false, null]], {\"b\": {\"c\": [1]}, \"aa\": 2, \"\": \"x\", \"é\\\\n\": 3}]'",
        "'[32767, -32769, 65535, 2147483647, -2147483649, 4294967295, -9223372036854775808]'",
        "JSON_ARRAY(CAST(65535 AS UNSIGNED), CAST(4294967295 AS UNSIGNED), 18446744073709551615)",
        "'[0.0, -0.0, 1.0, 0.1, -2.5e-7, 1e14, 1e15, 1e16, 1e-14, 1e-15, 1e-16, 1e23, 2e23]'",
        "'[5e-324, 1.7976931348623157e308, 1234567890123456.7, 123456789012345678.0, 1.5e15]'",
        "'[1.2345678901234567e-5, 1.2345678901234567e-15, -1.2345678901234567e-16, 2.0e-3]'",
        "JSON_ARRAY(CONVERT(x'00011f7f080c0a0d09225c2f' USING utf8mb4), 'é😀')",
        "JSON_ARRAY(REPEAT('a', 127), REPEAT('b', 128), REPEAT('é', 150))",
        "JSON_ARRAY(0.00, -0.10, 1.50, 12345678901234567890.123, -0.000000000000000000001)",
        "JSON_ARRAY(DATE '0001-01-01', DATE '2024-02-29', TIMESTAMP '9999-12-31 23:59:59.000456')",
        "JSON_ARRAY(TIME '00:00:00', TIME '838:59:59', TIME '-838:59:58.5', TIME '-00:00:00.01')",
        "JSON_ARRAY(x'', x'00ff', b'101', CAST(REPEAT('a', 57) AS BINARY))",
        "JSON_ARRAY(CAST(REPEAT('a', 58) AS BINARY), CAST(REPEAT('a', 200) AS BINARY))"
      })
  void aDocumentReadsAsTheServerPrintsIt(String document) throws Exception {
    recording.reset();
    List<BinlogEvent> events = recording.log("INSERT INTO t VALUES (" + document + ")");
    // They end with the table's map, the row and the commit.
    RowImages rows =
        RowImages.read(new TableMap(events.get(events.size() - 3)), events.get(events.size() - 2));

    assertThat(BinaryJson.toText(rows.after(0).bytes(0)))
        .isEqualTo(recording.rows("SELECT document FROM shop.t").get(0).text(0));
  }

  /** Over 64 KiB, offsets take four bytes. These are MySQL 9.6's, around a text of 70,000 x's. */
  @Test
  void largeDocuments() {
    assertThat(
            aroundLongText(
                "0304000000971101000c1c0000000790eefeff0401000000098f110100f0a204",
                "005ed0b200000000"))
        .isEqualTo("[\"x\", -70000, true, 3000000000]");
    assertThat(
            aroundLongText(
                "0105000000c21101003f00000001004000000001004100000001004200000001004300000001000c"
                    + "44000000077011010008ffffffff05fbffffff02b71101006162636465f0a204",
                "01000b0007070070110100"))
        .isEqualTo("{\"a\": \"x\", \"b\": 70000, \"c\": 4294967295, \"d\": -5, \"e\": [70000]}");
  }

  private static String aroundLongText(String before, String after) {
    return BinaryJson.toText(HexFormat.of().parseHex(before + "78".repeat(70_000) + after))
        .replace("x".repeat(70_000), "x");
  }
}
