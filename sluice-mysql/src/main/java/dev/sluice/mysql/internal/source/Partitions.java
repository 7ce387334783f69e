package dev.sluice.mysql.internal.source;

import dev.sluice.internal.mysql.SqlType.Family;
import dev.sluice.internal.mysql.Tokens;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A table's partitions by RANGE of one column, in ascending order.
 *
 * @param function the one that is applied to the column, in lower case. Empty if there is none
 */
record Partitions(String column, Family family, String function, List<Part> parts) {
  /** What TO_DAYS gives for the first day of 1970. */
  private static final long EPOCH_DAYS = 719_528;

  /** Before this, the server and Java count days differently. */
  private static final int FIRST_YEAR = 1;

  private static final int LAST_YEAR = 9999;

  /**
   * One partition.
   *
   * @param before a cell's number that is above all its values. Null if none is known
   */
  record Part(String name, @Nullable Long before) {}

  /** Empty unless each partition has a range of one column's values. */
  static Optional<Partitions> of(Description table) {
    Tokens tokens = Tokens.of(table.statement());
    if (tokens.wasCut() || !tokens.skipPast("PARTITION BY RANGE")) {
      return Optional.empty();
    }
    tokens.take("COLUMNS");
    tokens.take("(");
    List<Tokens> expressions = tokens.parts();
    Tokens expression = expressions.get(0);
    String first = expression.next();
    boolean isCall = expression.take("(");
    String name = isCall ? expression.next() : first;
    if (expressions.size() > 1 || (isCall && !expression.take(")")) || !expression.atEnd()) {
      return Optional.empty();
    }
    while (!tokens.atEnd() && !tokens.sees("( PARTITION")) {
      tokens.next();
    }
    String function = isCall ? first.toLowerCase(Locale.ROOT) : "";
    return table
        .column(name)
        .filter(column -> ascendsWith(function, column))
        .flatMap(
            column ->
                new Partitions(column.name(), column.type().family(), function, List.of())
                    .replacing(0, 0, tokens));
  }

  private static boolean ascendsWith(String function, Column column) {
    return switch (column.type().family()) {
      case INTEGER ->
          function.isEmpty() && !(column.type().lakeType() instanceof Types.DecimalType);
      case DATE, DATETIME -> List.of("", "year", "to_days").contains(function);
      case TIMESTAMP -> function.equals("unix_timestamp");
      default -> false;
    };
  }

  /**
   * What a statement has left.
   *
   * @param emptied null if it has removed no rows
   */
  record Altered(Partitions partitions, @Nullable EmptiedRange emptied) {}

  /**
   * Follows the clause of an ALTER TABLE, if that only adds, reorganizes, drops or truncates
   * partitions that are known. The server refuses to reorganize ranges in a way that loses rows.
   *
   * @param number for the range that it may empty
   */
  Optional<Altered> altered(Tokens clause, long number) {
    boolean drops = clause.sees("DROP");
    if (clause.take("ADD PARTITION")) {
      return replacing(parts.size(), parts.size(), clause).map(next -> new Altered(next, null));
    } else if (clause.take("REORGANIZE PARTITION")) {
      List<Integer> old = takeNames(clause);
      return old.isEmpty() || !clause.take("INTO")
          ? Optional.empty()
          : replacing(old.get(0), old.get(0) + old.size(), clause)
              .map(next -> new Altered(next, null));
    } else if (!clause.take("DROP PARTITION", "TRUNCATE PARTITION") || clause.sees("ALL")) {
      return Optional.empty();
    }
    List<Integer> named = takeNames(clause);
    if (named.isEmpty() || !clause.atEnd()) {
      return Optional.empty();
    }
    List<Part> left =
        IntStream.range(0, parts.size())
            .filter(i -> !drops || !named.contains(i))
            .mapToObj(parts::get)
            .toList();
    return Optional.of(
        new Altered(
            new Partitions(column, family, function, left),
            new EmptiedRange(
                number,
                column,
                family,
                nearestEnd(named.get(0) - 1, -1),
                nearestEnd(named.get(named.size() - 1), 1))));
  }

  private @Nullable Long nearestEnd(int start, int step) {
    for (int i = start; i >= 0 && i < parts.size(); i += step) {
      if (parts.get(i).before() != null) {
        return parts.get(i).before();
      }
    }
    return null;
  }

  /** The places of the partitions in a list of names, in order. Empty if one is unknown. */
  private List<Integer> takeNames(Tokens clause) {
    List<Integer> places = new ArrayList<>();
    do {
      String name = clause.next();
      places.add(
          IntStream.range(0, parts.size())
              .filter(i -> parts.get(i).name().equalsIgnoreCase(name))
              .findFirst()
              .orElse(-1));
    } while (clause.take(","));
    return places.contains(-1) ? List.of() : places.stream().distinct().sorted().toList();
  }

  /** Puts those that are defined in brackets in the place of some. */
  private Optional<Partitions> replacing(int from, int to, Tokens definitions) {
    if (!definitions.take("(")) {
      return Optional.empty();
    }
    List<Part> next = new ArrayList<>(parts.subList(0, from));
    for (Tokens definition : definitions.parts()) {
      definition.take("PARTITION");
      String name = definition.next();
      if (!definition.take("VALUES LESS THAN")) {
        return Optional.empty();
      }
      next.add(new Part(name, definition.take("(") ? end(definition.parts().get(0)) : null));
    }
    next.addAll(parts.subList(to, parts.size()));
    return definitions.atEnd()
        ? Optional.of(new Partitions(column, family, function, next))
        : Optional.empty();
  }

  /** Null for MAXVALUE, and for whatever only the server can work out. */
  private @Nullable Long end(Tokens value) {
    boolean isCall = function.equals("to_days") && value.take("TO_DAYS (");
    boolean quoted = value.seesQuoted();
    String text = (value.take("-") ? "-" : "") + value.next();
    if ((isCall && !value.take(")")) || !value.atEnd()) {
      return null;
    } else if (family == Family.INTEGER) {
      return text.matches("-?\\d{1,18}") ? Long.valueOf(text) : null;
    }
    try {
      if (isCall || function.isEmpty()) {
        return quoted ? cellOf(timeOf(text, !isCall && family == Family.DATETIME)) : null;
      }
      return text.matches("\\d{1,10}") ? cellOf(firstTimeWith(Long.parseLong(text))) : null;
    } catch (DateTimeException | ArithmeticException e) {
      return null;
    }
  }

  private static LocalDateTime timeOf(String text, boolean mayHaveTime) {
    return mayHaveTime && text.contains(" ")
        ? LocalDateTime.parse(text.replace(' ', 'T'))
        : LocalDate.parse(text).atStartOfDay();
  }

  /** The first for which the function gives this. */
  private LocalDateTime firstTimeWith(long result) {
    return switch (function) {
      case "year" -> LocalDate.of(Math.toIntExact(result), 1, 1).atStartOfDay();
      case "to_days" -> LocalDate.ofEpochDay(result - EPOCH_DAYS).atStartOfDay();
      default -> LocalDateTime.ofEpochSecond(result, 0, ZoneOffset.UTC);
    };
  }

  private @Nullable Long cellOf(LocalDateTime time) {
    if (time.getYear() < FIRST_YEAR
        || time.getYear() > LAST_YEAR
        || !time.withNano(0).equals(time)) {
      return null;
    }
    return family == Family.DATE
        ? time.toLocalDate().toEpochDay()
        : time.toEpochSecond(ZoneOffset.UTC) * 1_000_000;
  }
}
