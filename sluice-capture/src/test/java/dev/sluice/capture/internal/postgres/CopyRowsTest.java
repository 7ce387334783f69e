package dev.sluice.capture.internal.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cdc.Oversized;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Unless a test says otherwise, its bytes are PostgreSQL 15.18's for {@code COPY TO STDOUT}. */
class CopyRowsTest {
  private static List<Object> fields(String hex) {
    return CopyRows.fields(HexFormat.of().parseHex(hex));
  }

  @Test
  void nullDiffersFromEmptyTextAndFromTextThatLooksLikeIt() {
    assertThat(fields("31095c4e09095c5c4e094e0a")).containsExactly("1", null, "", "\\N", "N");
    assertThat(fields("5c4e0a")).containsExactly((Object) null);
    assertThat(fields("0a")).containsExactly("");
  }

  @Test
  void everyEscapeIsUndone() {
    assertThat(fields("615c625c745c6e5c765c665c725c5c7a096e6578740a"))
        .containsExactly("a\b\t\n\013\f\r\\z", "next");
  }

  @Test
  void otherCharactersComeAsTheyAre() {
    assertThat(fields("011b7f09c3a9f09f98800a")).containsExactly("\001\033\177", "é😀");
  }

  @Test
  void aBackslashOfTheValueEscapesNothing() {
    assertThat(fields("656e64735c5c095c4e095c5c740a")).containsExactly("ends\\", null, "\\t");
    assertThat(fields("5c5c2e0a")).containsExactly("\\.");
  }

  @Test
  void bytesAndArraysKeepTheirOwnEscapes() {
    assertThat(fields("5c5c7830306666097b22615c5c2262227d0a"))
        .containsExactly("\\x00ff", "{\"a\\\"b\"}");
  }

  /** No server sends a zero byte. {@link ShortenedRow} leaves one for a value that it drops. */
  @Test
  void aValueThatWasPassedOverIsMarked() {
    assertThat(fields("37090009780a")).containsExactly("7", Oversized.VALUE, "x");
  }
}
