package dev.sluice.internal.formats;

import dev.sluice.load.CsvOptions;
import java.util.List;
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
    CsvOptions.@Nullable DateOrder dateOrder) {
  public static final CsvChoices NONE =
      new CsvChoices(null, null, null, null, null, false, null, null, null);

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
