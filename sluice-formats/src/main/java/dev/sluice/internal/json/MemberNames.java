package dev.sluice.internal.json;

import dev.sluice.connector.ColumnNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Types.NestedField;

/** Finds the field that holds a member of a JSON object. */
public final class MemberNames {
  private final ColumnNames names;
  private final Map<String, Integer> exact = new HashMap<>();

  public MemberNames(List<NestedField> fields) {
    this.names = ColumnNames.of(fields);
    for (int position = 0; position < fields.size(); position++) {
      exact.put(FieldComments.member(fields.get(position)), position);
    }
  }

  /** The position of the member's own field, or else of one in another letter case, or -1. */
  public int find(String member) {
    Integer position = exact.get(member);
    return position != null ? position : names.find(member);
  }

  boolean hasExactly(String member) {
    return exact.containsKey(member);
  }

  @Override
  public String toString() {
    return names.toString();
  }
}
