package dev.sluice.internal.formats.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.SluiceException;
import dev.sluice.internal.formats.Reading;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.commons.io.input.BrokenInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EncodingsTest {
  @TempDir Path folder;
  private final Reading reading = new Reading();

  private Path file(String text, String encoding) throws IOException {
    return Files.write(folder.resolve("a"), text.getBytes(encoding));
  }

  @ParameterizedTest
  @CsvSource({
    "windows-1252,café €",
    "windows-1250,Žďár nad Sázavou",
    "windows-1254,Eskişehir",
    "windows-1251,Привет мир",
    "GBK,你好世界",
    "Shift_JIS,こんにちは"
  })
  void anEncodingIsNeverGuessed(String encoding, String word) throws IOException {
    Path file = file("id,v\n" + "1,plain\n".repeat(10_000) + "2," + word + "\n", encoding);
    assertThatThrownBy(() -> reading.of(file))
        .hasMessageContainingAll("line 10002", "encoding(windows-1252)");
    reading.encoding = Charset.forName(encoding);
    assertThat(reading.of(file).lines()).hasSize(10_001).endsWith("2|" + word);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void aMarkOutranksTheFlag(String encoding) throws IOException {
    reading.encoding = ISO_8859_1;
    String value = "é🌊".repeat(20_000);
    assertThat(reading.of(file("\uFEFF{\"v\":\"" + value + "\"}\n", encoding)).lines())
        .containsExactly(value);
  }

  @ParameterizedTest
  @CsvSource({"UTF-16LE,id", "UTF-16BE,id", "UTF-16LE,имя", "UTF-16BE,имя"})
  void unmarkedUtf16IsNamed(String encoding, String name) throws IOException {
    Path file = file(name + ",v\n1,б\n", encoding);
    assertThatThrownBy(() -> reading.of(file)).hasMessageContaining("encoding(" + encoding);
    reading.encoding = Charset.forName(encoding);
    assertThat(reading.of(file).lines()).containsExactly("1|б");
  }

  @Test
  void aByteThatTheEncodingLacksIsRefusedWithItsLine() throws IOException {
    Path file = file("v\n" + "x\n".repeat(50_000) + "\u0081\n", "ISO-8859-1");
    reading.encoding = Charset.forName("windows-1252");
    assertThatThrownBy(() -> reading.of(file))
        .hasMessageContaining("line 50002: the text is not valid windows-1252");
  }

  @Test
  void halfOfASurrogatePairIsNotReplaced() {
    byte[] text = {0, 0, 0, 'a', 0, 0, (byte) 0xDC, 0, 0, 0, 0, 'b'};
    assertThatThrownBy(() -> decoded(text, Charset.forName("UTF-32BE")).readAllBytes())
        .hasMessageContaining("line 1: the text is not valid UTF-32BE");
  }

  @Test
  void aCharacterThatIsCutShortMayYetBeFinished() {
    byte[] text = Arrays.copyOf("a\nb\n".getBytes(UTF_16LE), 7);
    assertThatThrownBy(() -> decoded(text, UTF_16LE).readAllBytes())
        .isInstanceOfSatisfying(SluiceException.class, e -> assertThat(Damage.caused(e)).isTrue());
  }

  @Test
  void whatAPipeHasSentIsPassedOnWithoutWaitingForMore() throws IOException {
    String line = "a line that has arrived, é\n";
    InputStream pipe =
        new SequenceInputStream(
            new ByteArrayInputStream(line.getBytes(ISO_8859_1)), new BrokenInputStream());
    assertThat(
            new DecodedText(pipe, "pipe", ISO_8859_1, UnpackLimits.DEFAULTS)
                .readNBytes(line.length() + 1))
        .isEqualTo(line.getBytes(UTF_8));
  }

  private static InputStream decoded(byte[] text, Charset encoding) throws IOException {
    return new DecodedText(new ByteArrayInputStream(text), "a", encoding, UnpackLimits.DEFAULTS);
  }
}
