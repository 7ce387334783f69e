package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files of many blocks, which a second thread parses ahead of the source's. */
class ParsingAheadTest extends FileFixture {
  private static final int ROWS = 60_000;

  @BeforeEach
  void intoOneTable() {
    threads = 2;
    options.table(TABLE).key(null, List.of("id")).schema(null, "id long, n int, note string");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void everyRowIsAppliedOrRejectedInItsTurn(int seed) {
    Random random = new Random(seed);
    Map<Integer, String> model = new HashMap<>();
    List<String> badLines = new ArrayList<>();
    StringBuilder text = new StringBuilder("_change_type,id,n,note\n");
    int line = 2;
    for (int row = 0; row < ROWS; row++, line++) {
      int id = random.nextInt(ROWS / 2);
      int oddity = random.nextInt(6000);
      String note = oddity == 0 ? "x".repeat(300_000) : "note " + "é".repeat(random.nextInt(9));
      if (oddity == 1 || oddity == 2) {
        text.append(oddity == 1 ? ",%d,no number,a\n".formatted(id) : "," + id + "\n");
        badLines.add(Integer.toString(line));
      } else if (oddity < 100 && oddity > 2) {
        text.append("\nUPDATE,%d,%d,\"a\"\"\nb\"\r\n".formatted(id, row));
        model.put(id, id + "," + row + ",a\"\nb");
        line += 2;
      } else if (oddity > 5000) {
        text.append("DELETE,").append(id).append(",,\n");
        model.remove(id);
      } else {
        text.append(',').append(id).append(',').append(row).append(',').append(note).append('\n');
        model.put(id, id + "," + row + "," + note);
      }
    }
    options.deadLetter(TableIdentifier.of("db", "bad"));
    ingest(append("a.csv", text.toString()));
    assertThat(rows("db.t", "id", "n", "note"))
        .isEqualTo(model.values().stream().sorted().toList());
    assertThat(rows("db.bad", "place").stream().map(place -> place.replaceAll(".*line ", "")))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(badLines);
  }

  @Test
  void aBlockThatCannotBeReadWaitsForTheRowsBeforeItAndOneThreadGoesOnFromThere() {
    options.commitRows(ROWS);
    Path file = append("a.csv", "id,n,note\n" + goodRows(0) + "-1,1,\"open");
    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(file))).contains("line " + (ROWS + 2));
    assertThat(rows("db.t", "id")).hasSize(ROWS);

    threads = 1;
    append("a.csv", "\"\n" + goodRows(ROWS));
    assertThat(ingest(file).events()).isEqualTo(ROWS + 1);
    assertThat(rows("db.t", "id")).hasSize(2 * ROWS + 1).doesNotHaveDuplicates();
  }

  /** Their cells outgrow the room for them, so each block is parsed ahead only in part. */
  @Test
  void noNarrowRowIsPassedOver() {
    int count = 4 * ROWS;
    ingest(
        append(
            "a.csv",
            IntStream.range(0, count)
                .mapToObj(id -> id + ",,\n")
                .collect(Collectors.joining("", "id,n,note\n", ""))));
    assertThat(rows("db.t", "id"))
        .isEqualTo(IntStream.range(0, count).mapToObj(Integer::toString).sorted().toList());
  }

  /** Blocks of new rows are added in one step, up to a row that is bad or is no insert. */
  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void blocksOfNewRowsKeepTheirOrderPositionsAndBatches(int count) {
    threads = count;
    Map<Integer, String> model = new HashMap<>();
    StringBuilder text = new StringBuilder("_change_type,id,n,note\n");
    String note = "a note that makes the rows fill many blocks";
    for (int row = 0; row < ROWS; row++) {
      int id = row % 25_000;
      if (row == 41_000) {
        text.append(",,1,no key\n");
      } else if (row == 52_000) {
        text.append("DELETE,").append(id - 1).append(",,\n");
        model.remove(id - 1);
      } else {
        text.append(",%d,%d,%s\n".formatted(id, row, note));
        model.put(id, id + "," + row);
      }
    }
    options.commitRows(40_000);
    Path file = append("a.csv", text.toString());
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file))).contains("line 41002");
    assertThat(table().snapshots())
        .extracting(each -> each.summary().get("added-records"))
        .containsSubsequence("25000", "1000");

    options.deadLetter(TableIdentifier.of("db", "bad"));
    assertThat(ingest(file).events()).isEqualTo(ROWS - 41_001);
    assertThat(rows("db.t", "id", "n")).isEqualTo(model.values().stream().sorted().toList());
    assertThat(ingest(append("a.csv", ",-1,0,\n")).events()).isEqualTo(1);
  }

  private static String goodRows(int first) {
    return IntStream.range(first, first + ROWS)
        .mapToObj(id -> id + ",1,a note of some length\n")
        .collect(Collectors.joining());
  }
}
