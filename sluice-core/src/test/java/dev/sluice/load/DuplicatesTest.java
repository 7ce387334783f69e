package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.lake.internal.LocalFileIO;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.ContentFileUtil;
import org.apache.iceberg.util.ScanTaskUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DuplicatesTest extends LakeTest {
  private LoadRequest.Builder twoKeys(String name, String rows, OnDuplicate action) {
    return keyed(file(name, "id,b", rows.replace(' ', '\n')))
        .unique(List.of("b"))
        .onDuplicate(action);
  }

  private List<String> described() {
    return conflicts().stream()
        .map(
            conflict ->
                conflict.kind()
                    + " "
                    + place(conflict.row())
                    + " "
                    + conflict.key()
                    + " "
                    + place(conflict.winner()))
        .toList();
  }

  private static String place(Conflict.Place place) {
    return place == null
        ? "nobody"
        : (place.inTable() ? "table" : Path.of(place.file()).getFileName()) + ":" + place.line();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1,x 1,y 2,y|REPLACE|2,y
          1,x 1,y 2,y|IGNORE|1,x 2,y
          1,x 1,y 2,y 7,z|REMOVE|7,z
          1,x 2,y 1,y|REPLACE|1,y
          1,x 1,y 2,y 2,z 3,z|REPLACE|3,z
          1,x 1,y 2,y 2,z 3,z|IGNORE|1,x 2,y 3,z
          1,x 2,y 1,y 3,x|REPLACE|1,y 3,x
          1,x 2,y 1,y 3,x|IGNORE|1,x 2,y
          1, 2, 3,"" 4,""|IGNORE|1,NULL 2,NULL 3,
          """)
  void followsChainsAcrossKeys(String input, OnDuplicate action, String kept) {
    load(twoKeys("a.csv", input, action));
    assertThat(String.join(" ", rows())).isEqualTo(kept);
  }

  @ParameterizedTest
  @CsvSource({"REPLACE,'1,y'", "IGNORE,'1,y 9,x'", "REMOVE,''"})
  void aDroppedRowStillDisplacesAndBlocksNobody(OnDuplicate action, String kept) {
    load(twoKeys("a.csv", "9,x", action));
    load(request(file("b.csv", "id,b", "1,x", "1,y")).onDuplicate(action));
    assertThat(String.join(" ", rows())).isEqualTo(kept);
  }

  @Test
  void keysCompareAsTypedValues() {
    Path input =
        file(
            "a.csv",
            "id,d,f,s,t,z",
            "1,1.5,0.0,ab,c,2024-01-01T12:00:00Z",
            "01,,,,,",
            "+1.0,,,,,",
            "2,1.50,,,,",
            "3,,-0.0,,,",
            "4,,NaN,,,",
            "5,,nan,,,",
            "6,,,a,bc,",
            "7,,,AB,c,",
            "8,,,ab ,c,",
            "9,,,,,2024-01-01 14:00+02:00");
    load(
        keyed(input)
            .schema("id int, d decimal(5,2), f double")
            .unique(List.of("d"))
            .unique(List.of("f"))
            .unique(List.of("s", "t"))
            .unique(List.of("z"))
            .onDuplicate(OnDuplicate.IGNORE));
    assertThat(rows())
        .extracting(row -> row.substring(0, 1))
        .containsExactly("1", "4", "6", "7", "8");
  }

  @Test
  void inputOrderIsThatOfTheArgumentsAndNaturalInAFolder() {
    file("in/part-10.csv", "id,v", "1,ten", "2,ten");
    file("in/part-2.csv", "id,v", "1,two", "2,two", "3,two");
    file("in/.hidden.csv", "id,v", "4,hidden");
    Path other = file("in/README.md", "Not data");
    LoadResult result = load(keyed(folder.resolve("in"), file("a.csv", "v,ID", "last,2")));
    assertThat(rows()).containsExactly("1,ten", "2,last", "3,two");
    assertThat(result.filesSkipped())
        .extracting(LoadResult.Skipped::file)
        .containsExactly(other.toString());
  }

  @Test
  void recordsTheRowThatWon() {
    load(twoKeys("a.csv", "1,x 1,y 2,y 3,y 1,z", OnDuplicate.IGNORE));
    load(request(file("b.csv", "id,b", "2,p", "\"2\",\"two\nlines\"", "2,r")));
    load(request(file("c.csv", "id,b", "5,s", "6,s")).onDuplicate(OnDuplicate.REMOVE));
    assertThat(described())
        .containsExactly(
            "DROPPED a.csv:3 {id=1} a.csv:2",
            "DROPPED a.csv:5 {b=y} a.csv:4",
            "DROPPED a.csv:6 {id=1} a.csv:2",
            "DROPPED b.csv:2 {id=2} b.csv:5",
            "DROPPED b.csv:3 {id=2} b.csv:5",
            "DISPLACED table:1 {id=2} b.csv:5",
            "DROPPED c.csv:2 {b=s} nobody",
            "DROPPED c.csv:3 {b=s} nobody");
    assertThat(place(conflicts().get(6).other())).isEqualTo("c.csv:3");
  }

  @ParameterizedTest
  @CsvSource({"REPLACE,0", "REPLACE,7", "IGNORE,7", "REMOVE,7"})
  void theCapLimitsOnlyWhatIsRecorded(OnDuplicate action, int cap) {
    Path input = file("a.csv", "id,b", 4000, i -> i * 7919 % 2000 + "," + i % 2000);
    LoadResult result =
        load(keyed(input).unique(List.of("b")).onDuplicate(action).maxErrorRecords(cap));
    assertThat(result.rowsDropped()).isEqualTo(action == OnDuplicate.REMOVE ? 4000 : 2000);
    assertThat(rows()).hasSize((int) result.rowsStored());
    long first = action == OnDuplicate.IGNORE ? 2002 : 2;
    assertThat(conflicts())
        .extracting(conflict -> conflict.row().line())
        .isEqualTo(LongStream.range(first, first + cap).boxed().toList());
  }

  @Test
  void oneKeyMayCoverEveryRow() {
    memory = ByteSize.kibibytes(512);
    assertThat(load(keyed(file("a.csv", "id,n", 60_000, i -> "1," + i))).rowsDropped())
        .isEqualTo(59_999);
    assertThat(rows()).containsExactly("1,59999");
  }

  @Test
  void noDataFileExistsBeforeDetectionHasFinished() {
    atCreate = location -> assertThat(stages).contains("duplicates", "write");
    String message =
        refused(ErrorCode.DUPLICATE_KEY, twoKeys("a.csv", "1,x 2,y 3,y 1,z", OnDuplicate.ERROR));
    assertThat(message).startsWith("a.csv, line 4: the key b=\"y\" is already in a.csv, line 3.");
    assertThat(load(twoKeys("a.csv", "1,x 2,y", OnDuplicate.ERROR)).rowsStored()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"2,PARQUET", "3,PUFFIN"})
  void displacesAcrossPartitionsInOneSnapshotWithOneDeleteFileEach(int version, FileFormat format) {
    load(
        keyed(file("a.csv", "id,p", "1,a", "2,a", "3,a", "4,b"))
            .partitionBy("p")
            .formatVersion(version));
    load(request(file("b.csv", "id,p", "1,b")));
    LoadResult last = load(request(file("c.csv", "id,p", "2,c", "1,c")));
    assertThat(rows()).containsExactly("1,c", "2,c", "3,a", "4,b");
    assertThat(last.rowsDisplaced()).isEqualTo(2);
    assertThat(table().snapshots())
        .extracting(Snapshot::operation)
        .containsExactly("append", "overwrite", "overwrite");
    List<DeleteFile> deletes =
        dataFiles().stream().flatMap(file -> file.deletes().stream()).toList();
    assertThat(deletes).extracting(DeleteFile::recordCount).containsExactlyInAnyOrder(1L, 2L);
    assertThat(deletes)
        .allMatch(file -> file.format() == format && ContentFileUtil.isFileScoped(file));
    long bytes =
        Stream.concat(
                deletes.stream().map(ScanTaskUtil::contentSizeInBytes),
                dataFiles().stream().map(file -> file.file().fileSizeInBytes()))
            .reduce(0L, Long::sum);
    assertThat(table().currentSnapshot().summary())
        .containsEntry("total-delete-files", "2")
        .containsEntry("total-equality-deletes", "0")
        .containsEntry("total-records", "7")
        .containsEntry("total-files-size", Long.toString(bytes));
  }

  @Test
  void newIdsReadNoOldFile() throws IOException {
    load(keyed(file("a.csv", "id", "1", "2")));
    Files.delete(LocalFileIO.path(dataFiles().get(0).file().location()));
    assertThat(load(request(file("b.csv", "id", "3", "4"))).rowsStored()).isEqualTo(2);
  }
}
