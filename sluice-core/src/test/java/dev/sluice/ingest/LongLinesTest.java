package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.lake.Lake;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A line of JSON that is longer than the limit for a row is a bad event. */
class LongLinesTest extends FileFixture {
  private static final String SAME = "__debezium_unavailable_value";

  @BeforeEach
  void withALowLimit() {
    options.key(null, List.of("id"));
    format.maxRowSize(ByteSize.kibibytes(1));
  }

  private static String change(char op, int id, String doc) {
    return event(op, "null", "{'doc':'%s','id':%d}".formatted(doc, id));
  }

  /** The shorter line is read in one piece, and the longer in many. */
  @ParameterizedTest
  @ValueSource(ints = {200, 200_000})
  void itNamesItsRowWhichAloneLosesItsValues(int pieces) {
    String large = "é \\u00e9\\'\\\\".repeat(pieces);
    Path file =
        append(
            "a.json",
            change('c', 1, "old")
                + change('c', 2, "other")
                + change('u', 1, large).replace("\n", " \r\n")
                + change('u', 1, SAME)
                + change('u', 2, SAME));
    assertThat(stops(ErrorCode.BAD_EVENT, () -> ingest(file)))
        .contains("line 3, table db.t, key \"1\":", "--max-row-size");
    options.deadLetter(Lake.tableName("db.bad"));
    ingest(file);
    assertThat(rows("db.bad", "place"))
        .containsExactly(file + ", line 3, table db.t, key \"1\"", file + ", line 4");

    // The position after the line must not depend on the limit.
    format.maxRowSize(ByteSize.mebibytes(8));
    ingest(append("a.json", change('c', 3, "new")));
    assertThat(rows("db.t", "id", "doc")).containsExactly("1,old", "2,other", "3,new");
  }

  @Test
  void oneOfATableThatIsLeftOutIsPassedOver() {
    options.excludeTables(List.of("db.u"));
    String large = event("u", 'c', "null", "{'v':'%s'}".formatted("x".repeat(500_000)));
    ingest(append("a.json", change('c', 1, "a") + large + change('c', 2, "b")));
    assertThat(rows("db.t", "id")).containsExactly("1", "2");
  }

  @Test
  void aPlainRowIsSetAsideOnceTheFormatIsKnown() {
    options.table(TABLE).deadLetter(Lake.tableName("db.bad"));
    Path file =
        append("a.json", json("{'id':1,'v':[%s0]}\n{'id':2}\n".formatted("0,".repeat(1 << 20))));
    assertThat(stops(ErrorCode.LIMIT_EXCEEDED, () -> ingest(file))).contains("--format");
    format.kind(EventFormat.Kind.JSONL);
    ingest(file);
    assertThat(rows()).containsExactly("2");
    assertThat(rows("db.bad", "place")).containsExactly(file + ", line 1");
  }
}
