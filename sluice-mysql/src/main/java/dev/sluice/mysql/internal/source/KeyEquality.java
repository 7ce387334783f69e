package dev.sluice.mysql.internal.source;

import dev.sluice.cdc.ForeignKey.Equality;
import dev.sluice.internal.mysql.SqlType;
import java.util.Comparator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Decides whether the rows that a foreign key reaches can be found in the lake, and then looked up.
 */
final class KeyEquality {
  /** These take two texts of printable ASCII for equal at most if case or final spaces differ. */
  private static final Pattern PLAIN_COLLATION =
      Pattern.compile(
          "(utf8|utf8mb3|utf8mb4|latin1|ascii)_((nopad_|0900_)?bin|general(_nopad)?_ci|unicode(_520)?(_nopad)?_ci|(0900|uca1400)(_nopad)?_a[is]_c[is])");

  private KeyEquality() {}

  static Equality of(Description child, Description.Constraint key, Description parent) {
    if (!child.key().stream()
        .allMatch(name -> child.column(name).filter(ColumnValues::canBeLookedUp).isPresent())) {
      return Equality.UNKNOWN;
    }
    return IntStream.range(0, key.columns().size())
        .mapToObj(
            i ->
                child
                    .column(key.columns().get(i))
                    .flatMap(
                        own ->
                            parent
                                .column(key.referenced().get(i))
                                .map(referenced -> of(own, referenced)))
                    .orElse(Equality.UNKNOWN))
        .max(Comparator.naturalOrder())
        .orElse(Equality.UNKNOWN);
  }

  private static Equality of(Column own, Column referenced) {
    if (!ColumnValues.canBeLookedUp(own) || !own.collation().equals(referenced.collation())) {
      return Equality.UNKNOWN;
    } else if (own.type().family() == SqlType.Family.TEXT) {
      return PLAIN_COLLATION.matcher(own.collation()).matches()
              || own.collation().equals("latin1_swedish_ci")
          ? Equality.IGNORING_CASE
          : Equality.UNKNOWN;
    }
    return own.type().equals(referenced.type()) ? Equality.EXACT : Equality.UNKNOWN;
  }
}
