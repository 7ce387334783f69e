package dev.sluice.internal.formats.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.ZstdOutputStream;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.Reading;
import dev.sluice.load.InputFormat;
import io.airlift.compress.snappy.SnappyFramedOutputStream;
import io.airlift.compress.snappy.SnappyHadoopStreams;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

class CompressionTest {
  private static final byte[] TEXT =
      IntStream.range(0, 60)
          .mapToObj(i -> i + ",row " + i * i + "\n")
          .collect(Collectors.joining("", "id,v\n", ""))
          .getBytes(UTF_8);

  @TempDir Path folder;

  private static byte[] compress(Compression how, byte[] text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out =
        switch (how) {
          case NONE -> bytes;
          case GZIP -> new GZIPOutputStream(bytes);
          case ZSTD -> new ZstdOutputStream(bytes).setChecksum(true);
          case BZIP2 -> new BZip2CompressorOutputStream(bytes, 1);
          case XZ -> new XZOutputStream(bytes, new LZMA2Options(0));
          case LZ4 -> new FramedLZ4CompressorOutputStream(bytes);
          case FRAMED_SNAPPY -> new SnappyFramedOutputStream(bytes);
          case HADOOP_SNAPPY -> new SnappyHadoopStreams().createOutputStream(bytes);
        }) {
      out.write(text);
    }
    return bytes.toByteArray();
  }

  private static byte[] read(byte[] stored) throws IOException {
    try (InputStream in =
        new Decompressed(new ByteArrayInputStream(stored), "a.gz", UnpackLimits.DEFAULTS)) {
      return in.readAllBytes();
    }
  }

  private static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }

  @ParameterizedTest
  @EnumSource
  void isToldByContentAndGoesOnThroughJoinedStreams(Compression how) throws IOException {
    Path file =
        Files.write(
            folder.resolve("a"),
            join(compress(how, TEXT), compress(how, "60,last\n".getBytes(UTF_8))));
    assertThat(new Reading().of(file).lines())
        .hasSize(61)
        .startsWith("0|row 0")
        .endsWith("60|last");
  }

  @ParameterizedTest
  @EnumSource(names = {"FRAMED_SNAPPY", "HADOOP_SNAPPY", "BZIP2"})
  void readsManyBlocksWithDistantMatches(Compression how) throws IOException {
    byte[] part = new byte[40_000];
    new Random(1).nextBytes(part);
    byte[] text = new String(part, ISO_8859_1).repeat(8).getBytes(ISO_8859_1);
    assertThat(read(compress(how, text))).isEqualTo(text);
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void aCutAnywhereInsideAStreamIsRefused(Compression how) throws IOException {
    byte[] one = compress(how, TEXT);
    byte[] two = join(one, one);
    for (int length = 0; length < two.length; length++) {
      byte[] cut = Arrays.copyOf(two, length);
      // Snappy has no mark for its end, so a stream may end after any whole chunk.
      boolean whole =
          length == one.length
              || (how == Compression.FRAMED_SNAPPY && length % one.length == 10)
              || (how == Compression.HADOOP_SNAPPY && length % one.length == 0 && length > 0);
      if (!whole) {
        assertThatThrownBy(() -> read(cut), "cut at %d of %d", length, one.length)
            .hasMessageContaining("truncated or damaged");
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void damageIsRefusedOrChangesNothing(Compression how) throws IOException {
    Random random = new Random(7);
    byte[] good = compress(how, TEXT);
    for (int round = 0; round < 400; round++) {
      byte[] bad = good.clone();
      bad[Compression.SIGNATURE + random.nextInt(bad.length - Compression.SIGNATURE)] ^=
          (byte) (1 + random.nextInt(255));
      try {
        byte[] text = read(bad);
        // Hadoop's format has no checksum.
        assertThat(
                how == Compression.HADOOP_SNAPPY
                    ? text.length == TEXT.length
                    : Arrays.equals(text, TEXT))
            .as("round %d", round)
            .isTrue();
      } catch (SluiceException e) {
        assertThat(e.code()).isIn(ErrorCode.BAD_INPUT, ErrorCode.LIMIT_EXCEEDED);
      }
    }
  }

  @Test
  void hadoopsLengthsAreNotBelieved() throws IOException {
    byte[] good = compress(Compression.HADOOP_SNAPPY, TEXT);
    Random random = new Random(3);
    for (int round = 0; round < 500; round++) {
      ByteBuffer block = ByteBuffer.wrap(good.clone());
      block.putInt(4 * random.nextInt(3), random.nextInt() >> random.nextInt(16) | 1 << 14);
      assertThatThrownBy(() -> read(join(good, block.array())))
          .hasMessageContaining("damaged Hadoop Snappy");
    }
  }

  @Test
  void endlessExpansionIsRefusedUnlessItIsAllowed() throws IOException {
    byte[] frame = compress(Compression.ZSTD, new byte[8 << 20]);
    byte[] bomb = new String(frame, ISO_8859_1).repeat(20).getBytes(ISO_8859_1);
    assertThatThrownBy(() -> length(bomb, UnpackLimits.DEFAULTS))
        .hasMessageContainingAll("200 times", "maxExpansion()");
    assertThat(length(bomb, new UnpackLimits(100_000, 0))).isEqualTo(160 << 20);
  }

  private static long length(byte[] stored, UnpackLimits limits) throws IOException {
    try (InputStream in = new Decompressed(new ByteArrayInputStream(stored), "a", limits)) {
      return in.transferTo(OutputStream.nullOutputStream());
    }
  }

  @Test
  void aWindowBeyondTheMemoryIsRefused() throws IOException {
    byte[] xz = compress(Compression.XZ, TEXT);
    assertThatThrownBy(() -> length(xz, UnpackLimits.DEFAULTS.withMemory(100_000)))
        .hasMessageContainingAll("needs 1 MiB", "MemoryBudget");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "377abcaf271c0004|7z",
        "526172211a070100|RAR",
        "d0cf11e0a1b11ae1|.xls",
        "255044462d312e370a|PDF",
        "53514c69746520666f726d6174203300|SQLite",
        "4152524f57310000|Arrow",
        "5047444d50010e00|pg_restore",
        "789c4b4c02000126|zlib"
      })
  void whatIsNotReadIsNamed(String start, String name) throws IOException {
    byte[] bytes = join(HexFormat.of().parseHex(start), TEXT);
    Reading reading = new Reading();
    reading.format = InputFormat.CSV;
    reading.encoding = ISO_8859_1;
    for (Compression how : List.of(Compression.NONE, Compression.GZIP)) {
      Path file = Files.write(folder.resolve("a.csv"), compress(how, bytes));
      assertThatThrownBy(() -> reading.of(file)).hasMessageContaining(name);
    }
  }

  @Test
  void compressionInsideCompressionIsNamed() throws IOException {
    Path file =
        Files.write(
            folder.resolve("a"), compress(Compression.GZIP, compress(Compression.XZ, TEXT)));
    assertThatThrownBy(() -> new Reading().of(file)).hasMessageContaining("twice, first with xz");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "<TABLE border=1>~<TR><TD>1</TD></TR>~</TABLE>|UTF-8|HTML",
        "~<!DOCTYPE html>~<p>Not found|UTF-16|HTML",
        "<?xml version='1.0'?>~<rows>|UTF-8|XML",
        "<rows>~<row id='1'/>~</rows>|UTF-8|XML"
      })
  void markupIsNamed(String text, String encoding, String name) throws IOException {
    Path file = Files.write(folder.resolve("a.xls"), text.replace('~', '\n').getBytes(encoding));
    assertThatThrownBy(() -> new Reading().of(file)).hasMessageContaining("a.xls is " + name);
  }

  @ParameterizedTest
  @ValueSource(strings = {"<DATE>,<NOTE>", "BZh9,v", "ORCID,v", "PK,v", "PAR1,v"})
  void aHeaderThatOnlyResemblesASignatureIsAHeader(String header) throws IOException {
    Path file = Files.writeString(folder.resolve("a"), header + "\n1,<b>x</b>\n");
    assertThat(new Reading().of(file).lines()).containsExactly("1|<b>x</b>");
  }
}
