package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A table remembers how its files were read. */
class ConventionsTest extends LakeTest {
  private List<Object> texts() {
    return list(lake.rows(table())).stream().map(row -> row.getField("s")).toList();
  }

  @Test
  void aWordThatWasNullStaysNull() {
    load(request(file("a.csv", "n,s", "N/A,x", "1,y")));
    load(request(file("b.csv", "n,s", "2,N/A")));
    assertThat(texts()).containsExactlyInAnyOrder("x", "y", null);
  }

  @Test
  void aWordThatWasTextStaysText() {
    load(request(file("a.csv", "n,s", "1,NULL", "2,y")));
    load(request(file("b.csv", "n,s", "NULL,NULL")));
    assertThat(texts()).containsExactlyInAnyOrder("NULL", "y", "NULL");
  }

  @Test
  void wordsThatWereNamedHoldUntilOthersAre() {
    load(
        request(file("a.csv", "n,s", "1,x"))
            .csv(CsvOptions.builder().nulls(List.of("NA")).build()));
    load(request(file("b.csv", "n,s", "2,NA")));
    load(request(file("c.csv", "n,s", "3,NA")).csv(CsvOptions.builder().nulls(List.of()).build()));
    assertThat(texts()).containsExactlyInAnyOrder("x", null, "NA");
  }

  @Test
  void marksAndOrdersHoldUntilFilesDisagree() {
    load(request(file("a.csv", "d;n", "31/01/2025;1,5")));
    load(request(file("b.csv", "d;n", "01/02/2025;1.200")));
    assertThat(rows()).containsExactly("2025-01-31,1.5", "2025-02-01,1200.0");
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("c.csv", "d,n", "2025-02-02,1.200"))))
        .contains("--decimal-mark");
    load(request(file("d.csv", "d;n", "02/13/2025;2.5")));
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("e.csv", "d;n", "03/04/2025;1"))))
        .contains("--date-order");
    assertThat(refused(ErrorCode.BAD_INPUT, request(file("f.csv", "d;n", "2025-03-04;1.200"))))
        .contains("--decimal-mark");
  }
}
