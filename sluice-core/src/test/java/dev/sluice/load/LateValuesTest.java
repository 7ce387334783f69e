package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A value that comes after the sample changes a new table's type, and no other value. */
class LateValuesTest extends LakeTest {
  private static final int ROWS = 40_000;

  private Path late(IntFunction<String> value) {
    return file("a.csv", "id,part,v", ROWS, i -> i + "," + i % 3 + "," + value.apply(i));
  }

  private boolean startedAgain() {
    return notes.stream().anyMatch(note -> note.contains("Starting again"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          7 | 2.25 | decimal(18, 2) | 7.00 | 2.25 | false
          -7.5 | 0.0625 | decimal(18, 4) | -7.5000 | 0.0625 | false
          7.5 | 12345678901234567890 | decimal(38, 1) | 7.5 | 12345678901234567890.0 | false
          -7.3 | 1e-05 | double | -7.3 | 1.0E-5 | false
          7.25 | 0.30000000000000004 | double | 7.25 | 0.30000000000000004 | false
          2025-03-04 | 2025-03-04 10:00:00 | timestamp | 2025-03-04T00:00:00 | 2025-03-04T10:00:00 | false
          '' | 2025-03-04 | date | NULL | 2025-03-04 | false
          '' | oak | string | NULL | oak | false
          999999999999999999 | 0.5 | decimal(38, 1) | 999999999999999999.0 | 0.5 | false
          9007199254740993 | 1e-05 | string | 9007199254740993 | 1e-05 | true
          3.1 | 3.10 | string | 3.1 | 3.10 | true
          7 | 007 | string | 7 | 007 | true
          7 | NULL | long | 7 | NULL | true
          """)
  void oneLateValue(
      String usual, String odd, String type, String storedUsual, String storedOdd, boolean again) {
    load(keyed(late(i -> i == 35_000 ? odd : usual)));
    assertThat(types()).isEqualTo("long long " + type);
    assertThat(rows())
        .hasSize(ROWS)
        .contains("0,0," + storedUsual, "35000,2," + storedOdd, "39999,0," + storedUsual);
    assertThat(startedAgain()).isEqualTo(again);
  }

  @Test
  void rowsOfSeveralGenerationsKeepTheirValuesPartitionsAndOrder() {
    IntFunction<BigDecimal> value = i -> BigDecimal.valueOf(10L * i + 1, Math.max(0, i / 5000 - 4));
    Path input =
        file(
            "a.csv",
            "id,part,v",
            ROWS,
            i -> i % 30_000 + "," + i % 3 + "," + value.apply(i).toPlainString());
    assertThat(load(keyed(input).partitionBy("part")).rowsDropped()).isEqualTo(10_000);
    List<String> expected =
        IntStream.range(10_000, ROWS)
            .mapToObj(i -> i % 30_000 + "," + i % 3 + "," + value.apply(i).setScale(3))
            .sorted()
            .toList();
    assertThat(rows().stream().sorted().toList()).isEqualTo(expected);
    assertThat(startedAgain()).isFalse();
  }

  @Test
  void aTotalAtTheEndOfALargeFileIsRefused() {
    assertThat(refused(ErrorCode.BAD_INPUT, request(late(i -> i == ROWS - 1 ? "in all" : "7"))))
        .contains("line 40001", "--skip-footer 1");
  }
}
