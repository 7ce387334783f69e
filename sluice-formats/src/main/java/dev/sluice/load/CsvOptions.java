package dev.sluice.load;

import static dev.sluice.connector.Errors.check;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.formats.CsvChoices;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How to read CSV. Whatever is left unsaid is told from each file. Immutable. */
public final class CsvOptions {
  static {
    CsvChoices.readWith(CsvOptions::choices);
  }

  private final CsvChoices choices;

  /** The rules for quotes and escapes. */
  public enum Dialect {
    /** A quote within quotes is doubled, and backslashes mean nothing. */
    RFC4180,
    /**
     * As MySQL and Dumpling write: a backslash escapes the next character, and one before N is
     * NULL.
     */
    MYSQL,
    /** The text format of PostgreSQL's COPY: tabs, no quotes, and its own backslash escapes. */
    POSTGRES
  }

  /** The order of day, month and year in dates that are written with numbers. */
  public enum DateOrder {
    DMY,
    MDY,
    YMD
  }

  private CsvOptions(CsvChoices choices) {
    this.choices = choices;
  }

  public static Builder builder() {
    return new Builder();
  }

  CsvChoices choices() {
    return choices;
  }

  /** Gathers the options. Each matches the flag of {@code sluice load} with the same name. */
  public static final class Builder {
    private @Nullable Dialect dialect;
    private @Nullable Integer quote;
    private @Nullable Boolean header;
    private @Nullable Integer skipLines;
    private @Nullable Integer skipFooter;
    private @Nullable Boolean trim;
    private boolean keepEmptyRows;
    private @Nullable List<String> nulls;
    private @Nullable Character decimalMark;
    private @Nullable DateOrder dateOrder;

    private Builder() {}

    public Builder dialect(Dialect rules) {
      dialect = requireNonNull(rules, "rules");
      return this;
    }

    public Builder quote(char character) {
      check(
          character > ' ' && character < 127 && character != '\\',
          "--quote must be none, or one ASCII character that is not a space or a backslash.");
      quote = (int) character;
      return this;
    }

    /** Makes every quote an ordinary character. */
    public Builder noQuote() {
      quote = CsvSyntax.NO_QUOTE;
      return this;
    }

    /** Without a header, fields are the table's columns in order. */
    public Builder header(boolean present) {
      header = present;
      return this;
    }

    /** How many lines come before the header, such as a title. */
    public Builder skipLines(int count) {
      check(count >= 0, "--skip-lines cannot be negative.");
      skipLines = count;
      return this;
    }

    /**
     * How many lines at the end are no rows, such as a total. Blank lines after them do not count.
     */
    public Builder skipFooter(int count) {
      check(count >= 0, "--skip-footer cannot be negative.");
      skipFooter = count;
      return this;
    }

    /** Whether spaces around text, outside its quotes, are dropped. */
    public Builder trim(boolean on) {
      trim = on;
      return this;
    }

    /** Whether a line of delimiters alone is a row of NULLs. By default it is passed over. */
    public Builder keepEmptyRows(boolean on) {
      keepEmptyRows = on;
      return this;
    }

    /** The words that mean NULL, beside an empty field. There may be none. */
    public Builder nulls(List<String> words) {
      nulls = words.stream().filter(word -> !word.isEmpty()).toList();
      return this;
    }

    /** A point or a comma. The other may then stand between thousands. */
    public Builder decimalMark(char mark) {
      check(mark == '.' || mark == ',', "--decimal-mark must be point or comma.");
      decimalMark = mark;
      return this;
    }

    /** It also allows years of two digits, which are from 1969 to 2068. */
    public Builder dateOrder(DateOrder order) {
      dateOrder = requireNonNull(order, "order");
      return this;
    }

    public CsvOptions build() {
      return new CsvOptions(
          new CsvChoices(
              dialect,
              quote,
              header,
              skipLines,
              trim,
              keepEmptyRows,
              nulls,
              decimalMark,
              dateOrder,
              skipFooter));
    }
  }
}
