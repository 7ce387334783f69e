package dev.sluice.ingest;

import static dev.sluice.testkit.Zips.gzip;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.Zips;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FolderSourceTest extends FileFixture {
  @BeforeEach
  void nameTheTable() {
    options.table(TABLE);
  }

  private Path in() {
    return folder.resolve("in");
  }

  @Test
  void filesAreToldByContent() {
    file("in/0000_part_00.gz", gzip("id|v\n1|a\n"));
    append("in/_SUCCESS", "");
    append("in/0002_part_00.tmp", "id|v\n3|c\n");
    ingest(in());
    file("in/0001_part_00", "id|v\n2|b\n".getBytes(UTF_8));
    ingest(in());
    assertThat(rows()).containsExactly("1,a", "2,b");
  }

  @Test
  void whatDoesNotBelongIsRefusedInALaterRunToo() throws IOException {
    append("in/1.csv", "id\n1\n");
    ingest(in());
    Path other = append("in/summary", json("{'id':7}\n"));
    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(in()))).contains("two formats");
    Files.writeString(other, "All went well\nat noon\n");
    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(in())))
        .contains("summary is not named as CSV");
    Files.writeString(other, "id\n0\n");
    Files.setLastModifiedTime(other, FileTime.fromMillis(0));
    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(in()))).contains("is older than files");
    assertThat(rows()).containsExactly("1");
  }

  @Test
  void anArchiveIsAFolderThatMayGrow() {
    Path zip = file("a.zip", Zips.of("1.csv", "id\n1\n", "README.md", "Hello"));
    ingest(zip);
    assertThat(ingest(zip).events()).isZero();
    file("a.zip", Zips.of("1.csv", "id\n1\n2\n", "2.csv.gz", gzip("id\n3\n")));
    assertThat(ingest(zip).events()).isEqualTo(2);
    assertThat(rows()).containsExactly("1", "2", "3");
  }

  @Test
  void aFileInAnotherEncodingGoesOnWhereItStopped() {
    Charset czech = Charset.forName("windows-1250");
    Path file = file("a.csv", "id,v\n1,Plzeň\n".getBytes(czech));
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file)))
        .contains("line 2", "--encoding windows-1252");
    format.encoding(czech);
    ingest(file);
    file("a.csv", "id,v\n1,Plzeň\n2,Děčín\n".getBytes(czech));
    assertThat(ingest(file).events()).isOne();
    ingest(file("b.csv", "id,v\n3,Łódź\n".getBytes(StandardCharsets.UTF_16)));
    assertThat(rows()).containsExactly("1,Plzeň", "2,Děčín", "3,Łódź");
  }

  @Test
  void aWebPageIsNotIngested() {
    assertThat(stops(ErrorCode.BAD_INPUT, () -> pipe("<html>\n<body>\nForbidden\n")))
        .contains("is HTML");
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "jsonl"})
  void partitionFoldersGivePlainRowsAColumnThatMayBeInTheKey(String ending) {
    options.table(TABLE).key(null, List.of("id", "day"));
    String text = ending.equals("csv") ? "id\n7\n" : "{\"id\":7}\n";
    append("in/day=2025-06-01/a." + ending, text);
    append("in/day=2025-06-02/a." + ending, text);
    ingest(folder.resolve("in"));
    assertThat(rows()).containsExactly("7,2025-06-01", "7,2025-06-02");
    assertThat(lake.table(TABLE).schema().findType("day")).hasToString("date");
  }
}
