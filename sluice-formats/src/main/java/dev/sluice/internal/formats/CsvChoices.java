package dev.sluice.internal.formats;

import static java.util.Objects.requireNonNull;

import dev.sluice.load.CsvOptions;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What the user said about CSV. Whatever is null is told from each file.
 *
 * @param quote a byte, or {@link CsvSyntax#NO_QUOTE}
 */
public record CsvChoices(
    CsvOptions.@Nullable Dialect dialect,
    @Nullable Integer quote,
    @Nullable Boolean header,
    @Nullable Integer skipLines,
    @Nullable Boolean trim,
    boolean keepEmptyRows,
    @Nullable List<String> nulls,
    @Nullable Character decimalMark,
    CsvOptions.@Nullable DateOrder dateOrder,
    @Nullable Integer skipFooter) {
  public static final CsvChoices NONE =
      new CsvChoices(null, null, null, null, null, false, null, null, null, null);

  private static volatile @Nullable Function<CsvOptions, CsvChoices> reader;

  /** Called by {@link CsvOptions}, which shows no internal type. */
  public static void readWith(Function<CsvOptions, CsvChoices> how) {
    reader = how;
  }

  public static CsvChoices of(CsvOptions options) {
    return requireNonNull(reader).apply(options);
  }

  public CsvChoices withSkipFooter(int lines) {
    return new CsvChoices(
        dialect,
        quote,
        header,
        skipLines,
        trim,
        keepEmptyRows,
        nulls,
        decimalMark,
        dateOrder,
        lines);
  }

  /** A stopped load is recognised by this text, in which a footer appears only if it is named. */
  @Override
  public String toString() {
    return "CsvChoices[dialect=%s, quote=%s, header=%s, skipLines=%s, trim=%s, keepEmptyRows=%s, nulls=%s, decimalMark=%s, dateOrder=%s%s]"
        .formatted(
            dialect,
            quote,
            header,
            skipLines,
            trim,
            keepEmptyRows,
            nulls,
            decimalMark,
            dateOrder,
            skipFooter == null ? "" : ", skipFooter=" + skipFooter);
  }

  /** The dialect, whether or not it was named. */
  public CsvOptions.Dialect rules() {
    return dialect == null ? CsvOptions.Dialect.RFC4180 : dialect;
  }

  /** Whether a backslash escapes what follows it, and NULL is a backslash and N. */
  public boolean hasBackslashes() {
    return rules() != CsvOptions.Dialect.RFC4180;
  }

  public boolean isMySql() {
    return dialect == CsvOptions.Dialect.MYSQL;
  }
}
