package dev.sluice.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RenamesTest {
  @Test
  void aColumnGetsItsLastNameWhicheverTheLakeHas() {
    Renames twice = Renames.NONE.then(Map.of("A", "b")).then(Map.of("b", "c"));
    assertThat(twice.due(List.of("a"), List.of("c"))).isEqualTo(Map.of("a", "c"));
    assertThat(twice.due(List.of("b"), List.of("c"))).isEqualTo(Map.of("b", "c"));
    assertThat(twice.due(List.of("c"), List.of("c"))).isEmpty();
  }

  @Test
  void oneColumnMakesRoomForAnotherOnlyOnce() {
    Renames moved = Renames.NONE.then(Map.of("a", "old")).then(Map.of("b", "a"));
    assertThat(moved.due(List.of("a", "b"), List.of("old", "a")))
        .isEqualTo(Map.of("a", "old", "b", "a"));
    assertThat(moved.due(List.of("old", "a"), List.of("old", "a"))).isEmpty();
  }

  @Test
  void columnsThatTradeNamesKeepThem() {
    assertThat(
            Renames.NONE.then(Map.of("a", "b", "b", "a")).due(List.of("a", "b"), List.of("b", "a")))
        .isEmpty();
  }
}
