package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryBudgetTest {
  @Test
  void refusesWhatDoesNotFitAndTakesBackWhatIsClosed() {
    MemoryBudget budget = MemoryBudget.of(ByteSize.mebibytes(10));
    MemoryBudget.Reservation first = budget.reserve(ByteSize.mebibytes(7), "one");
    assertThatThrownBy(() -> budget.reserve(ByteSize.mebibytes(4), "another"))
        .hasMessageContainingAll("4 MiB", "another", "3 MiB", "MemoryBudget");
    first.close();
    first.close();
    assertThat(budget.available()).isEqualTo(ByteSize.mebibytes(10));
    assertThat(budget.peak()).isEqualTo(ByteSize.mebibytes(7));
  }

  @ParameterizedTest
  @CsvSource({
    "512m,536870912,512 MiB",
    "1G,1073741824,1 GiB",
    "1536KiB,1572864,1.5 MiB",
    "100,100,100 B"
  })
  void readsAndPrintsSizes(String text, long bytes, String printed) {
    assertThat(ByteSize.parse(text).bytes()).isEqualTo(bytes);
    assertThat(ByteSize.parse(text)).hasToString(printed);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "m", "1.5g", "-1m", "12x", "999999999999999t"})
  void refusesOtherSizes(String text) {
    assertThatThrownBy(() -> ByteSize.parse(text)).hasMessageContaining("is not a size");
  }
}
