package dev.sluice.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.text.TypeGuess;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** How the fields of CSV count toward the types of its columns. */
public final class CsvGuesses {
  private CsvGuesses() {}

  /** In a column that must hold times, other text is a bad row and does not count. */
  public static void see(TypeGuess guess, boolean timesOnly, CsvRecords records, int field) {
    int from = records.start(field);
    int to = records.end(field);
    if (from < to && timesOnly) {
      guess.seeIfTime(records.text(), from, to);
    } else if (from < to) {
      guess.see(records.text(), from, to);
    } else if (records.isDeliberatelyEmpty(field) && !timesOnly) {
      guess.seeEmptyString();
    }
  }

  /** Semicolons part fields where commas are decimal, and there 1.200 is over a thousand. */
  public static Type type(TypeGuess guess, boolean inKey, boolean semicolons) {
    return semicolons && guess.mayGroupThousands() ? Types.StringType.get() : guess.type(inKey);
  }

  /** A file with no header would otherwise lose its first row to the names of the columns. */
  public static void checkHeaderIsNoRow(
      String file, List<String> names, List<Type> guessed, String shown, String cure) {
    List<Integer> typed =
        IntStream.range(0, guessed.size())
            .filter(column -> !(guessed.get(column) instanceof Types.StringType))
            .boxed()
            .toList();
    if (!typed.isEmpty() && typed.stream().allMatch(column -> looksLikeValue(names.get(column)))) {
      throw headerIsRow(file, shown, cure);
    }
  }

  public static SluiceException headerIsRow(String file, String shown, String cure) {
    return new SluiceException(
        ErrorCode.BAD_INPUT,
        "%s: the first row looks like data (%s), but it must name the columns. %s. If these are the names, give their types in --schema."
            .formatted(file, shown, cure));
  }

  /** Whether the text is a number, a time or a boolean. */
  public static boolean looksLikeValue(String name) {
    if (name.isEmpty()) {
      return false;
    }
    Buffer text = Buffer.of(name.getBytes(UTF_8));
    TypeGuess guess = new TypeGuess();
    guess.see(text.array(), 0, text.size());
    return !(guess.type() instanceof Types.StringType);
  }
}
