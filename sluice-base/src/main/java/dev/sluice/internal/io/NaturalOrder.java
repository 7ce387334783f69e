package dev.sluice.internal.io;

import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Orders names as people number them: {@code part-2} before {@code part-10}. */
public final class NaturalOrder {
  private static final Pattern PIECE = Pattern.compile("(?s)([0-9]+)|.");

  private NaturalOrder() {}

  public static int compare(String left, String right) {
    Matcher a = PIECE.matcher(left);
    Matcher b = PIECE.matcher(right);
    while (true) {
      boolean moreLeft = a.find();
      boolean moreRight = b.find();
      if (!moreLeft || !moreRight) {
        return moreLeft == moreRight ? left.compareTo(right) : Boolean.compare(moreLeft, moreRight);
      }
      int order =
          a.group(1) != null && b.group(1) != null
              ? new BigInteger(a.group()).compareTo(new BigInteger(b.group()))
              : a.group().compareTo(b.group());
      if (order != 0) {
        return order;
      }
    }
  }
}
