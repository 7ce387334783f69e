package dev.sluice.maintain.internal;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/**
 * A partition's place in the order in which a table is compacted: by spec, and then by value.
 * Writers list files in about that order, so the files of one commit are in few manifests, and the
 * commit rewrites no others.
 *
 * @param past whether it stands for the place just after that partition
 */
record PartitionRank(int spec, List<@Nullable Comparable<Object>> values, boolean past)
    implements Comparable<PartitionRank> {
  static final PartitionRank FIRST = new PartitionRank(Integer.MIN_VALUE, List.of(), false);

  private static final Comparator<@Nullable Comparable<Object>> VALUES =
      Comparator.nullsFirst(Comparable::compareTo);

  static PartitionRank of(DataFile file) {
    List<@Nullable Comparable<Object>> values = new ArrayList<>(file.partition().size());
    for (int at = 0; at < file.partition().size(); at++) {
      values.add(comparable(file.partition().get(at, Object.class)));
    }
    return new PartitionRank(file.specId(), values, false);
  }

  /** A rank outlasts the widening of a column. */
  @SuppressWarnings("unchecked") // Every type of partition value compares with its own kind.
  private static @Nullable Comparable<Object> comparable(@Nullable Object value) {
    Object wide = value;
    if (value instanceof Integer narrow) {
      wide = narrow.longValue();
    } else if (value instanceof Float narrow) {
      wide = narrow.doubleValue();
    }
    return (Comparable<Object>) wide;
  }

  PartitionRank successor() {
    return new PartitionRank(spec, values, true);
  }

  @Override
  public int compareTo(PartitionRank other) {
    int order = Integer.compare(spec, other.spec);
    for (int at = 0; order == 0 && at < Math.min(values.size(), other.values.size()); at++) {
      order = VALUES.compare(values.get(at), other.values.get(at));
    }
    return order != 0 ? order : Boolean.compare(past, other.past);
  }
}
