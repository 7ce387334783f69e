package dev.sluice.load;

import static dev.sluice.testkit.Zips.gzip;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.Zips;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FoldersTest extends LakeTest {
  private Path in() {
    return folder.resolve("in");
  }

  @Test
  void anUnloadIsToldByContentAndItsMarkersAreNoData() {
    file("in/x_0000_part_00.gz", gzip("1|a\n"));
    file("in/x_0001_part_00.gz", gzip(""));
    file("in/x_0002_part_00.gz", gzip("2|b\n"));
    file("in/x_manifest", "{\"entries\": [{\"url\":\"s3://b/x_0000_part_00.gz\"}]}");
    file("in/q-manifest.csv", "s3://b/x_0000_part_00.gz");
    file("in/_SUCCESS", "{\"committer\":\"magic\"}");
    file("in/README.txt", "An export");
    LoadResult result = load(request(in()).csv(CsvOptions.builder().header(false).build()));
    assertThat(rows()).containsExactly("1,a", "2,b");
    assertThat(result.filesSkipped()).hasSize(5);
  }

  @Test
  void textThatIsNotNamedAsCsvNeedsTheSameHeader() {
    file("in/a.csv", "id,v", "1,a");
    file("in/b.dat", "id,v", "2,b");
    load(request(in()));
    assertThat(rows()).containsExactly("1,a", "2,b");
    file("in/notes.txt", "id", "the key");
    assertThat(refused(ErrorCode.BAD_INPUT, request(in())))
        .contains("notes.txt is not named as CSV");
  }

  @ParameterizedTest
  @CsvSource({"b.csv.part,still being written", "a.csv.bak,older copy", "b.pdf,PDF"})
  void aFileThatMayBeDataIsNotPassedOver(String name, String cause) {
    file("in/a.csv", "id", "1");
    file("in/" + name, name.endsWith("pdf") ? "%PDF-1.7" : "id", "2");
    assertThat(refused(ErrorCode.BAD_INPUT, request(in()))).contains(name, cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"csv|id~%d", "json|{\"id\":%d}"})
  void partitionFoldersGiveAColumnThatCanBeAKey(String ending, String row) {
    file("in/day=2025-03-01/city=a%2Fb/0." + ending, row.formatted(1).split("~"));
    file(
        "in/day=2025-03-02/city=__HIVE_DEFAULT_PARTITION__/0." + ending,
        row.formatted(1).split("~"));
    load(request(in()).key(List.of("id", "day")).partitionBy("day"));
    assertThat(types()).isEqualTo("long date string");
    assertThat(rows()).containsExactly("1,2025-03-01,a/b", "1,2025-03-02,NULL");

    Path misfit = file("in/day=soon/0." + ending, row.formatted(2).split("~"));
    assertThat(refused(ErrorCode.BAD_ROW, request(misfit))).contains("\"soon\" does not fit date");
  }

  @Test
  void aFilesOwnColumnOutranksItsFolder() {
    load(request(file("in/day=old/0.csv", "id,day", "1,2025-03-01")));
    assertThat(rows()).containsExactly("1,2025-03-01");
  }

  @Test
  void aTableThatWasMadeWithoutAFoldersColumnGoesOn() {
    file("in/day=1/0.csv", "id", "1");
    load(request(in()).parquet(ParquetOptions.DEFAULTS.withPartitionFolders(false)));
    file("in/day=2/0.csv", "id", "2");
    load(request(in()));
    assertThat(rows()).containsExactly("1", "2");
    assertThat(notes).singleElement().asString().contains("no column \"day\"");
  }

  @Test
  void anArchiveIsAFolderAndItsMembersAreLoadedOnce() {
    Path zip = file("in/a.zip", Zips.of("1.csv", "id\n1\n", "guide.pdf", "%PDF-1.7"));
    load(request(zip).format(InputFormat.CSV));
    file("in/a.zip", Zips.of("1.csv", "id\n1\n", "2.csv.gz", gzip("id\n2\n")));
    assertThat(load(request(in())).filesSkipped())
        .singleElement()
        .matches(
            skipped ->
                skipped.file().endsWith("a.zip/1.csv")
                    && skipped.code() == LoadResult.Skipped.Code.ALREADY_LOADED);
    assertThat(rows()).containsExactly("1", "2");
  }
}
