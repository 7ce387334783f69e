package dev.sluice.internal.json;

import dev.sluice.cells.ValueText;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * What a field's comment says of how JSON was read into it. That is how a table remembers it, so
 * the wording is stored and must not change.
 */
public final class FieldComments {
  private static final String MIXED =
      "JSON values of several kinds. A string keeps its quotes only if it would read as JSON.";
  private static final String MEMBER = "Read from the JSON member: ";
  private static final int MOST_REMARKS = 5;

  private FieldComments() {}

  /** The member is null unless the field has another name. */
  static @Nullable String of(@Nullable String member, boolean mixed) {
    if (member == null) {
      return mixed ? MIXED : null;
    }
    return (mixed ? MIXED + " " : "") + MEMBER + member;
  }

  /** The comment that is left of an inferred field when the user names its type. */
  public static @Nullable String declared(NestedField field) {
    return of(member(field).equals(field.name()) ? null : member(field), false);
  }

  /** What to tell the user of these new columns. */
  public static Stream<String> remarks(List<NestedField> columns) {
    return columns.stream().flatMap(FieldComments::remarks).limit(MOST_REMARKS);
  }

  private static Stream<String> remarks(NestedField column) {
    String name = ValueText.quote(column.name());
    Stream.Builder<String> remarks = Stream.builder();
    if (!member(column).equals(column.name())) {
      remarks.add(
          "The member %s differs from another only in letter case, so its column is %s."
              .formatted(ValueText.quote(member(column)), name));
    }
    if (isMixed(column)) {
      remarks.add(
          "The column %s has values that no one type holds, and keeps them as JSON text, so \"1\" and 1 stay two values. To make them one, name its type in --schema."
              .formatted(name));
    }
    return remarks.build();
  }

  /** Whether the field is a string that holds any JSON value, or a list or a map of such. */
  public static boolean isMixed(NestedField field) {
    return field.doc() != null && field.doc().startsWith(MIXED);
  }

  /** The name of the member that the field holds. */
  public static String member(NestedField field) {
    int at = field.doc() == null ? -1 : field.doc().indexOf(MEMBER);
    return at < 0 ? field.name() : field.doc().substring(at + MEMBER.length());
  }
}
