package dev.sluice.doris.internal.encode;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Buffer;
import java.time.LocalDate;

/** The days that Doris has. */
final class DorisDates {
  private static final long LEAP_DAY_OF_YEAR_0 = LocalDate.of(0, 2, 29).toEpochDay();

  private DorisDates() {}

  static boolean has(long epochDay) {
    return Ascii.isPlainDate(epochDay) && epochDay != LEAP_DAY_OF_YEAR_0;
  }

  /** Only a text column takes the years that Doris lacks. */
  static void add(long epochDay, boolean asText, Buffer out) {
    if (has(epochDay)) {
      out.resize(Ascii.putDate(epochDay, out.ensure(Ascii.ROOM), out.size()));
    } else if (asText) {
      Ascii.add(LocalDate.ofEpochDay(epochDay).toString(), out);
    } else {
      throw new Unfit("is not a day that Doris has, in the years 0000 to 9999");
    }
  }
}
