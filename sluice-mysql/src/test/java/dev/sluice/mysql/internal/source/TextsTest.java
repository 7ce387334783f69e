package dev.sluice.mysql.internal.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.HexFormat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** MariaDB encodes each text, and answers the questions that decoding it raises. */
class TextsTest {
  private static Recording recording;
  private static Texts texts;

  @BeforeAll
  static void open() throws Exception {
    recording = new Recording(Recording.Flavor.MARIADB, "texts");
    texts = new Texts(recording);
  }

  @AfterAll
  static void close() throws Exception {
    recording.close();
  }

  private static byte[] selected(String expression, String... parameters) throws SQLException {
    return HexFormat.of()
        .parseHex(recording.rows("SELECT HEX(" + expression + ")", parameters).get(0).text(0));
  }

  @ParameterizedTest
  @CsvSource({
    "utf8mb4, ''",
    "utf8mb4, é😀\uFFFD",
    "utf8mb4, \uFEFFmark",
    "utf8mb3, 日本",
    "ucs2, \uFEFF日本",
    "utf16, \uFEFF😀",
    "utf16, \uFFFEa",
    "utf16le, \uFEFF😀",
    "utf32, a😀",
    "utf32, \uFEFF",
    "utf32, \uFEFF\uFEFF😀😀",
    "utf32, \uFEFF\uFFFD",
    "greek, Ωμέγα?",
    "sjis, ascii?",
    "sjis, 表示ｱ?",
    "gbk, 中文?",
    "big5, 許功蓋"
  })
  void textComesBackAsItWasStored(String charset, String text) throws SQLException {
    byte[] stored = selected("CONVERT(? USING " + charset + ")", text);
    assertThat(texts.decode(charset, stored)).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource({
    "utf8mb4, 61ff",
    "utf8mb4, eda080",
    "ucs2, d800",
    "utf32, 00110000",
    "greek, 61ff",
    "sjis, 8540",
    "gbk, 3fa140"
  })
  void bytesThatAreNoCharactersAreNotReplaced(String charset, String hex) throws SQLException {
    assertThat(texts.decode(charset, HexFormat.of().parseHex(hex))).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"0000d800", "0000d83d0000de00"})
  void surrogatesAreNoCharactersThoughTheServerTakesThem(String hex) throws SQLException {
    byte[] stored = selected("_utf32 x'" + hex + "'");
    assertThat(stored).asHexString().isEqualToIgnoringCase(hex);
    assertThat(texts.decode("utf32", stored)).isNull();
  }

  @Test
  void anAddressIsSpelledByTheServer() throws SQLException {
    assertThat(texts.address("inet6", selected("INET6_ATON('2001:0db8:0:0:0:0:0:1')")))
        .isEqualTo("2001:db8::1");
  }
}
