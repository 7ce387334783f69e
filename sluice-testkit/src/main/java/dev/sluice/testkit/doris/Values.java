package dev.sluice.testkit.doris;

import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Order and arithmetic on stored scalars of one type. */
final class Values {
  private Values() {}

  /** NULL sorts first. */
  @SuppressWarnings("unchecked")
  static int compare(@Nullable Object left, @Nullable Object right) {
    if (left == null || right == null) {
      return Boolean.compare(left != null, right != null);
    }
    return ((Comparable<Object>) left).compareTo(right);
  }

  static @Nullable Object aggregate(
      String function, @Nullable Object stored, @Nullable Object added) {
    if (function.equals("REPLACE") || stored == null) {
      return added;
    } else if (added == null) {
      return stored;
    }
    return switch (function) {
      case "SUM" -> sum(stored, added);
      case "MIN" -> compare(added, stored) < 0 ? added : stored;
      case "MAX" -> compare(added, stored) > 0 ? added : stored;
      default -> added;
    };
  }

  private static Object sum(Object left, Object right) {
    if (left instanceof Long number) {
      return number + (Long) right;
    } else if (left instanceof Float number) {
      return number + (Float) right;
    } else if (left instanceof Double number) {
      return number + (Double) right;
    } else if (left instanceof BigInteger number) {
      return number.add((BigInteger) right);
    }
    return ((BigDecimal) left).add((BigDecimal) right);
  }
}
