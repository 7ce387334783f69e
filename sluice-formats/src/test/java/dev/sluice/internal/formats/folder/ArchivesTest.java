package dev.sluice.internal.formats.folder;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.bytes.UnpackLimits;
import dev.sluice.testkit.Zips;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArchivesTest {
  @TempDir Path folder;
  private UnpackLimits limits = UnpackLimits.DEFAULTS;

  /** Each member's name and text. */
  private List<String> unpack(byte[] archive) throws IOException {
    List<String> found = new ArrayList<>();
    try (Archives archives = new Archives(folder.resolve("spill"))) {
      for (Input member :
          archives.unpack(
              Input.of("a", Files.write(folder.resolve("a"), archive)).within(limits))) {
        found.add(member.name() + " " + member.start().bytes());
      }
    }
    return found;
  }

  private static byte[] tar(String... members) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes, UTF_8.name())) {
      for (int at = 0; at < members.length; at += 2) {
        TarArchiveEntry entry =
            members[at].endsWith("@LongLink")
                ? new TarArchiveEntry(members[at], TarConstants.LF_GNUTYPE_LONGNAME)
                : new TarArchiveEntry(members[at]);
        entry.setSize(members[at + 1].length());
        tar.putArchiveEntry(entry);
        tar.write(members[at + 1].getBytes(UTF_8));
        tar.closeArchiveEntry();
      }
    }
    return bytes.toByteArray();
  }

  private static byte[] twice(byte[] bytes) {
    return ByteBuffer.allocate(2 * bytes.length).put(bytes).put(bytes).array();
  }

  @Test
  void membersComeInNaturalOrderWithoutHiddenOnes() throws IOException {
    byte[] inner = Zstd.compress(tar("./d/", "", "./d/é.csv", "c", "./d/._é.csv", "junk"));
    assertThat(
            unpack(
                Zips.of(
                    "10.csv",
                    "b",
                    "2.csv",
                    "a",
                    "__MACOSX/2.csv",
                    "junk",
                    "../out.csv",
                    "d",
                    "in.tar.zst",
                    inner)))
        .containsExactly("a/2.csv a", "a/10.csv b", "a/in.tar.zst/d/é.csv c", "a/out.csv d");
  }

  @Test
  void aWorkbookIsNoArchive() throws IOException {
    assertThat(unpack(Zips.of("xl/workbook.xml", "<workbook/>")))
        .singleElement()
        .asString()
        .startsWith("a PK");
  }

  @Test
  void aTarThatIsCutBetweenMembersOrInsideOneIsRefused() throws IOException {
    byte[] whole = tar("1.csv", "a".repeat(600), "2.csv", "b");
    for (int length = 384; length <= 2560; length += 128) {
      byte[] cut = Arrays.copyOf(whole, length);
      assertThatThrownBy(() -> unpack(cut), "cut at %d", length)
          .hasMessageContaining("truncated or damaged tar");
    }
  }

  @Test
  void aZipThatIsCutOrDamagedLosesNoMember() throws IOException {
    byte[] whole = Zips.of("1.csv", "id\n1\n", "2.csv", "id\n2\n");
    for (int at = 4; at < whole.length; at++) {
      byte[] cut = Arrays.copyOf(whole, at);
      assertThatThrownBy(() -> unpack(cut)).hasMessageContaining("truncated or damaged zip");
      byte[] damaged = whole.clone();
      damaged[at] ^= 0x10;
      try {
        assertThat(unpack(damaged))
            .as("byte %d", at)
            .map(member -> member.split(" ")[1])
            .containsExactlyInAnyOrder("id\n1\n", "id\n2\n");
      } catch (SluiceException e) {
        assertThat(e.code()).isEqualTo(ErrorCode.BAD_INPUT);
      }
    }
  }

  @Test
  void joinedArchivesAndRepeatedNamesAreRefused() throws IOException {
    for (byte[] archive : List.of(tar("1.csv", "a"), Zips.of("1.csv", "a"))) {
      assertThatThrownBy(() -> unpack(twice(archive))).hasMessageContaining("joined");
    }
    assertThatThrownBy(() -> unpack(tar("1.csv", "a", "./1.csv", "b")))
        .hasMessageContaining("a/1.csv is in the archive twice");
  }

  @Test
  void membersShareTheLimitOnExpansion() {
    byte[] member = Zstd.compress(new byte[16 << 20]);
    Object[] members =
        IntStream.range(0, 10)
            .boxed()
            .flatMap(i -> Stream.<Object>of(i + ".zst", member))
            .toArray();
    assertThatThrownBy(() -> unpack(Zips.of("in.zip", Zips.of(members))))
        .hasMessageStartingWith("a expands to more than 200 times");
  }

  @Test
  void depthNamesAndMembersHaveLimits() {
    assertThatThrownBy(() -> unpack(Zips.of("b", Zips.of("c", Zips.of("d", Zips.of("e", "1"))))))
        .hasMessageContaining("a/b/c/d is an archive inside 3 others");
    assertThatThrownBy(() -> unpack(tar("././@LongLink", "n".repeat(2 << 20))))
        .hasMessageContaining("1 MiB");
    limits = limits.withMemory(4096);
    for (int count : new int[] {5, 8000}) {
      Object[] members =
          IntStream.range(0, count)
              .boxed()
              .flatMap(i -> Stream.<Object>of(i + ".csv", ""))
              .toArray();
      assertThatThrownBy(() -> unpack(Zips.of(members))).hasMessageContaining("too many members");
    }
  }
}
