package dev.sluice.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.ErrorCode;
import dev.sluice.lake.Lake;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An update that leaves a large value out must not take an older one than its source has. */
class LostValuesTest extends FileFixture {
  private static final String SAME = "__debezium_unavailable_value";

  @BeforeEach
  void withDeadLetters() {
    options
        .key(null, List.of("id"))
        .schema(null, "id long, n long not null")
        .deadLetter(Lake.tableName("db.bad"));
  }

  private static String change(char op, Object id, Object n, String doc) {
    return event(op, "null", "{'id':%s,'n':%s,'doc':'%s'}".formatted(id, n, doc));
  }

  private Path add(String... lines) {
    return append("events.json", String.join("", lines));
  }

  private Path twoRows() {
    return add(change('c', 1, 0, "old"), change('c', 2, 0, "other"));
  }

  private List<String> causes() {
    return rows("db.bad", "cause");
  }

  /** The decoder refuses the first value, and the table the second. */
  @ParameterizedTest
  @ValueSource(strings = {"'x'", "null"})
  void laterUpdatesAreRejectedUntilTheRowComesWhole(String bad) {
    twoRows();
    ingest(add(change('u', 1, bad, "new"), change('u', 1, 1, SAME), change('u', 2, 1, SAME)));
    assertThat(rows()).containsExactly("1,0,old", "2,1,other");

    options.key(null, List.of());
    ingest(add(change('u', 1, 2, SAME), change('u', 2, 2, SAME)));
    assertThat(rows()).containsExactly("1,0,old", "2,2,other");
    assertThat(causes()).filteredOn(cause -> cause.contains("\"doc\"")).hasSize(2);

    ingest(add(change('u', 1, 3, "newer")));
    ingest(add(change('u', 1, 4, SAME)));
    assertThat(rows()).containsExactly("1,4,newer", "2,2,other");
    assertThat(causes()).hasSize(3);
  }

  @Test
  void withNoDeadLettersTheLaterUpdateStopsTheRun() {
    twoRows();
    ingest(add(change('u', 1, "'x'", "new")));
    options = IngestOptions.builder();
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(add(change('u', 1, 1, SAME)))))
        .contains("line 4", "REPLICA IDENTITY FULL");
  }

  @Test
  void aRejectedUpdateThatLeftTheValueAloneLosesNothing() {
    twoRows();
    ingest(add(change('u', 1, "'x'", SAME), change('u', 1, 1, SAME)));
    assertThat(rows()).containsExactly("1,1,old", "2,0,other");
  }

  @Test
  void rejectedInsertsAndChangesOfKeyAreFollowed() {
    twoRows();
    ingest(
        add(
            change('c', 3, "null", "third"),
            change('u', 3, 1, SAME),
            change('u', 1, "null", "new"),
            event('d', "{'id':1}", "null"),
            change('c', 4, 1, SAME),
            change('u', 4, 2, SAME),
            event('d', "{'id':'unreadable'}", "null"),
            event('d', "{'id':2}", "null"),
            change('c', 5, 1, SAME),
            change('u', 5, 2, SAME)));
    assertThat(rows()).containsExactly("5,2,other");
    assertThat(causes()).hasSize(6);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut", "null", "'one'"})
  void anEventWithNoReadableKeyMayHaveChangedAnyRow(String id) {
    twoRows();
    String damaged = change('u', id, 1, "new");
    ingest(add(id.equals("cut") ? damaged.substring(0, 20) + "\n" : damaged));
    ingest(add(change('u', 1, 2, SAME), change('u', 2, 2, "whole")));
    ingest(add(change('u', 2, 3, SAME)));
    assertThat(rows()).containsExactly("1,0,old", "2,3,whole");
  }

  @Test
  void whatWasNoEventOrShowsItsKeyLeavesOtherRowsAlone() {
    String text =
        change('c', 1, 0, "old")
            + change('c', 2, 0, "other")
            + "INFO connector started\n"
            + change('u', 1, 1, "\u00ff")
            + change('u', 1, 2, SAME)
            + change('u', 2, 2, SAME);
    ingest(file("events.json", text.getBytes(ISO_8859_1)));
    assertThat(rows()).containsExactly("1,0,old", "2,2,other");
  }

  @Test
  void aKillAtAnyCommitChangesNothing() {
    boolean killed = true;
    for (int moment = 0; killed; moment++) {
      String name = "t" + moment;
      options.table(Lake.tableName("db." + name)).sourceId(name).commitRows(3);
      Path file =
          append(
              name + ".json",
              change('c', 1, 0, "old")
                  + change('c', 2, 0, "other")
                  + change('u', 1, 1, SAME)
                  + change('u', 1, "null", "new")
                  + change('u', 2, 1, SAME));
      int last = moment;
      AtomicInteger commits = new AtomicInteger();
      aroundCommit =
          commit -> {
            if (commits.getAndIncrement() >= last) {
              throw new Killed();
            }
            commit.run();
          };
      killed = catchThrowable(() -> ingest(file)) != null;
      aroundCommit = Runnable::run;
      ingest(append(name + ".json", change('u', 1, 2, SAME) + change('u', 2, 2, SAME)));
      assertThat(rows("db." + name, "id", "n", "doc"))
          .as("killed at commit %d", moment)
          .containsExactly("1,1,old", "2,2,other");
    }
  }

  @Test
  void moreRowsThanCanBeRememberedPutTheirTableInDoubt() {
    add(change('c', 0, 0, "old"), event("u", 'c', "null", "{'id':1,'n':0,'doc':'other'}"));
    ingest(
        add(
            IntStream.iterate(10_100, id -> id >= 0, id -> id - 1)
                .mapToObj(id -> change('u', id, "null", "new"))
                .collect(Collectors.joining())));
    ingest(
        add(
            change('u', 0, 1, SAME),
            event("u", 'u', "null", "{'id':1,'n':1,'doc':'" + SAME + "'}")));
    assertThat(rows()).containsExactly("0,0,old");
    assertThat(rows("db.u", "n", "doc")).containsExactly("1,other");
  }
}
