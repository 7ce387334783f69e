package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.Splits;
import dev.sluice.internal.text.ValueText;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses a file whose last line sums up its rows. A total may fit the type of every column. */
final class LastLine {
  private static final int LONGEST = 16 << 10;
  private static final Pattern TOTAL =
      Pattern.compile(
          "(?iu)((grand|sub)\\W?)?(total\\p{L}{0,2}|sum|summ[ae]|gesamt\\p{L}*|suma|razem|celkem|итого|合计|合計|总计)("
              + " \\p{L}+)?:?");
  private static final Pattern ROW_COUNT = Pattern.compile("\\(\\d+ rows?( affected)?\\)");

  private final CsvInput input;
  private byte[] last = new byte[0];
  private long line;

  LastLine(CsvInput input) {
    this.input = input;
  }

  void keepLastLine(CsvBlock block, long nextLine) {
    byte[] text = block.text().array();
    int end = block.text().size();
    int breaks = 0;
    for (;
        end > 0 && (Footer.isBlank(text[end - 1]) || text[end - 1] == input.syntax().delimiter());
        end--) {
      breaks +=
          Footer.endsLine(text, end - 1) || (end == block.text().size() && text[end - 1] == '\r')
              ? 1
              : 0;
    }
    int start = end;
    while (start > 0
        && end - start < LONGEST
        && text[start - 1] != '\n'
        && text[start - 1] != '\r') {
      start--;
    }
    if (end > 0) {
      last = Arrays.copyOfRange(text, end - start < LONGEST ? start : end, end);
      line = nextLine - breaks;
    }
  }

  void check(long nextLine) throws IOException {
    long blankLines = input.footerLines() == 0 ? 0 : nextLine - line - 1;
    for (FirstRecords.Line row :
        new FirstRecords(last, input.syntax(), 0, input.names().size() + 1).lines()) {
      if (line > input.headerLine() + 1 && sumsUp(row)) {
        throw new SluiceException(
            ErrorCode.BAD_INPUT,
            "%s: the last line, %s, looks like a total. Pass over it with --skip-footer %d, or say --skip-footer 0 if it is a row. Nothing was loaded."
                .formatted(
                    input.place(line),
                    ValueText.quote(new String(last, UTF_8)),
                    input.footerLines() + blankLines + 1));
      }
    }
  }

  private boolean sumsUp(FirstRecords.Line row) {
    List<String> filled =
        row.fields().stream().map(String::strip).filter(field -> !field.isEmpty()).toList();
    if (filled.isEmpty() || !filled.stream().skip(1).allMatch(FirstRecords::isValue)) {
      return false;
    }
    String first = filled.get(0);
    return (filled.size() > 1 ? TOTAL : ROW_COUNT).matcher(first).matches()
        || (row.field(0).isEmpty()
            && input.layout().hasLabels()
            && filled.stream().allMatch(NumberText::isNumber));
  }

  /** The same splits, whose end is checked. */
  Splits checking(Splits splits) {
    return new Splits() {
      @Override
      public @Nullable Split next(Space space) throws IOException {
        Split split = splits.next(space);
        if (split == null) {
          check(splits.nextLine());
        } else {
          keepLastLine(CsvBlocks.csv(split), splits.nextLine());
        }
        return split;
      }

      @Override
      public long nextLine() {
        return splits.nextLine();
      }

      @Override
      public String digest() throws IOException {
        return splits.digest();
      }

      @Override
      public void close() throws IOException {
        splits.close();
      }
    };
  }
}
