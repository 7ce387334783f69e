package dev.sluice.internal.formats;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The columns that inputs have.
 *
 * @param complete whether no row can contradict them
 */
public record Guesses(List<FoundColumn> columns, boolean complete) {
  /** The positions of the columns whose types rest on nothing. */
  public Set<Integer> unseen() {
    return IntStream.range(0, columns.size())
        .filter(column -> columns.get(column).basis() == FoundColumn.Basis.UNSEEN)
        .boxed()
        .collect(Collectors.toSet());
  }
}
