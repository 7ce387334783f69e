package dev.sluice.internal.formats.typed;

import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.load.ParquetOptions;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The calendar of one file's writer. Spark 2 and Hive count the days before 1582-10-15 as the
 * Julian calendar does, and know no time zone's history before 1900. Their values are moved to the
 * day and time of day that the writer meant.
 *
 * @param zone the writer's, if it is known
 */
public record WriterCalendar(Era dates, Era int96, @Nullable ZoneId zone) {
  /** Iceberg's own. */
  public static final WriterCalendar PROLEPTIC =
      new WriterCalendar(Era.PROLEPTIC, Era.PROLEPTIC, null);

  static final long FIRST_GREGORIAN_DAY = LocalDate.of(1582, 10, 15).toEpochDay();
  private static final long MICROS_OF_1900 =
      Instant.parse("1900-01-01T00:00:00Z").toEpochMilli() * 1000;
  private static final String SPARK = "org.apache.spark.";

  /** How a writer counted. */
  public enum Era {
    PROLEPTIC,
    LEGACY,
    UNKNOWN
  }

  /**
   * The calendar that the user names, or else that which Spark or Hive has noted in the file.
   *
   * @param said the file's properties
   * @param otherwise what the format says of a file with no such note
   */
  public static WriterCalendar of(
      Map<String, String> said, WriterCalendar otherwise, ReadSettings settings) {
    ZoneId zone =
        otherwise.zone != null
            ? otherwise.zone
            : zone(
                said.getOrDefault(SPARK + "timeZone", said.get("writer.time.zone")),
                settings.reading().timeZone());
    ParquetOptions options = settings.formats().parquet();
    String spark = said.get(SPARK + "version");
    String hive = said.getOrDefault("writer.date.proleptic", said.get("writer.proleptic"));
    if (options.calendar().isPresent()) {
      Era era = era(options.calendar().get() == ParquetOptions.Calendar.LEGACY);
      return new WriterCalendar(era, era, zone);
    } else if (spark != null) {
      boolean old = spark.matches("[012]\\..*");
      return new WriterCalendar(
          era(old || said.containsKey(SPARK + "legacyDateTime")),
          era(old || spark.startsWith("3.0.") || said.containsKey(SPARK + "legacyINT96")),
          zone);
    } else if (said.containsKey(SPARK + "sql.parquet.row.metadata")) {
      // Spark before 2.4.1 gives no version. Other tools copy this key from files that they
      // rewrite.
      return new WriterCalendar(Era.UNKNOWN, Era.UNKNOWN, zone);
    } else if (hive != null) {
      return new WriterCalendar(era(!hive.equals("true")), Era.UNKNOWN, zone);
    }
    return new WriterCalendar(otherwise.dates, otherwise.int96, zone);
  }

  private static Era era(boolean legacy) {
    return legacy ? Era.LEGACY : Era.PROLEPTIC;
  }

  private static @Nullable ZoneId zone(@Nullable String name, @Nullable ZoneId otherwise) {
    try {
      return name == null ? otherwise : ZoneId.of(name, ZoneId.SHORT_IDS);
    } catch (DateTimeException e) {
      return otherwise;
    }
  }

  long day(long day) throws Conversion.Misfit {
    if ((int) day != day) {
      throw Conversion.Misfit.of(day + " days after 1970", Types.DateType.get());
    } else if (day >= FIRST_GREGORIAN_DAY || dates == Era.PROLEPTIC) {
      return day;
    }
    String shown = LocalDate.ofEpochDay(day).toString();
    checkKnown(dates, shown);
    return meant(TimeUnit.DAYS.toMillis(day), ZoneOffset.UTC, shown).toLocalDate().toEpochDay();
  }

  long instant(long micros, Era era) throws Conversion.Misfit {
    if (micros >= MICROS_OF_1900 || era == Era.PROLEPTIC) {
      return micros;
    }
    long millis = Math.floorDiv(micros, 1000);
    String shown = Instant.ofEpochMilli(millis).toString();
    checkKnown(era, shown);
    if (zone == null) {
      throw new Conversion.Misfit(
          shown,
          "is before 1900 in the legacy calendar, where its meaning depends on the writer's time"
              + " zone. Name that with --time-zone");
    }
    return meant(millis, zone, shown).atZone(zone).toInstant().toEpochMilli() * 1000
        + Math.floorMod(micros, 1000);
  }

  private static void checkKnown(Era era, String shown) throws Conversion.Misfit {
    if (era == Era.UNKNOWN) {
      throw new Conversion.Misfit(
          shown,
          "is so old that writers disagree on it, and the file does not say which wrote it. Name"
              + " --parquet-calendar legacy (Spark 2, Hive) or proleptic");
    }
  }

  @SuppressWarnings("JavaUtilDate") // The old classes are the calendar in question.
  private static LocalDateTime meant(long millis, ZoneId in, String shown)
      throws Conversion.Misfit {
    GregorianCalendar old = new GregorianCalendar(TimeZone.getTimeZone(in), Locale.ROOT);
    old.setTimeInMillis(millis);
    int year =
        old.get(Calendar.ERA) == GregorianCalendar.BC
            ? 1 - old.get(Calendar.YEAR)
            : old.get(Calendar.YEAR);
    try {
      return LocalDateTime.of(
          year,
          old.get(Calendar.MONTH) + 1,
          old.get(Calendar.DAY_OF_MONTH),
          old.get(Calendar.HOUR_OF_DAY),
          old.get(Calendar.MINUTE),
          old.get(Calendar.SECOND),
          old.get(Calendar.MILLISECOND) * 1_000_000);
    } catch (DateTimeException e) {
      throw new Conversion.Misfit(
          shown,
          "is 29 February "
              + year
              + " in the legacy calendar, a day that Iceberg's does not have. Mend the value");
    }
  }
}
