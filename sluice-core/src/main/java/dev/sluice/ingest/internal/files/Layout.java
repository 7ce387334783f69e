package dev.sluice.ingest.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.ingest.EventFormat;
import dev.sluice.internal.formats.CsvChoices;
import dev.sluice.internal.formats.FileFormats;
import dev.sluice.internal.formats.events.EventShapes;
import dev.sluice.load.InputFormat;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an input holds.
 *
 * @param csv null unless it is CSV whose start has been studied
 */
record Layout(EventFormat.Kind kind, @Nullable CsvStart csv) {
  private static final Pattern JSON_START =
      Pattern.compile("\\s*(\\{|\\[\\s*(\\{|\\z)|null\\s|\\z)");
  private static final int STEP = 64 << 10;

  /** How much is read for a line that tells Debezium's events from rows. */
  private static final int MOST_UNTELLING = 1 << 20;

  /**
   * Reads the start of an input into the buffer, until it shows the layout.
   *
   * @param mayGrow whether to give none for a first line that has no end yet
   */
  static Optional<Layout> read(
      InputStream in, String name, TextSettings settings, boolean mayGrow, Buffer start)
      throws IOException {
    while (true) {
      int count =
          in.read(
              start.ensure(Math.max(STEP, start.size())),
              start.size(),
              Math.max(STEP, start.size()));
      start.resize(start.size() + Math.max(0, count));
      boolean isAll = count < 0 || start.size() > settings.rowLimit().bytes() + STEP;
      EventFormat.Kind kind = settings.format().kind();
      if (kind == EventFormat.Kind.AUTO) {
        kind =
            looksLikeJson(name, start)
                ? kindOfJson(name, start, isAll, settings)
                : EventFormat.Kind.CSV;
      }
      if (kind == EventFormat.Kind.CSV
          && (isAll
              ? !(mayGrow && count < 0) || hasLines(start, 1)
              : hasLines(start, linesToFirstRow(settings)))) {
        return Optional.of(new Layout(kind, null));
      } else if (kind != EventFormat.Kind.CSV && kind != EventFormat.Kind.AUTO) {
        return Optional.of(new Layout(kind, null));
      } else if (isAll) {
        return Optional.empty();
      }
    }
  }

  private static boolean looksLikeJson(String name, Buffer start) {
    InputFormat named = FileFormats.byName(name).orElse(null);
    return named != InputFormat.CSV
        && (named == InputFormat.JSON
            || JSON_START
                .matcher(new String(start.array(), 0, Math.min(start.size(), STEP), ISO_8859_1))
                .lookingAt());
  }

  private static long linesToFirstRow(TextSettings settings) {
    CsvChoices csv = settings.csv();
    return Objects.requireNonNullElse(csv.skipLines(), 0)
        + (Boolean.FALSE.equals(csv.header()) ? 1L : 2L);
  }

  /** Whether there are so many lines that are not blank, with their breaks, outside quotes. */
  private static boolean hasLines(Buffer start, long count) {
    long left = count;
    boolean any = false;
    boolean quoted = false;
    for (int at = 0; at < start.size() && left > 0; at++) {
      byte next = start.array()[at];
      if (next != '\n' && next != '\r') {
        any |= next != ' ';
        quoted ^= next == '"';
      } else if (any && (!quoted || start.size() >= STEP)) {
        any = false;
        left--;
      }
    }
    return left == 0;
  }

  /** By the first lines that tell. {@code AUTO} if one may yet come. */
  private static EventFormat.Kind kindOfJson(
      String name, Buffer start, boolean isAll, TextSettings settings) {
    int end = start.size();
    while (!isAll && end > 0 && start.array()[end - 1] != '\n') {
      end--;
    }
    return switch (EventShapes.of(start.array(), 0, end, settings.jsonLimits())) {
      case ROWS -> EventFormat.Kind.JSONL;
      case FLATTENED -> EventFormat.Kind.FLATTENED;
      case EVENTS -> EventFormat.Kind.DEBEZIUM;
      case UNKNOWN -> {
        checkNoLongLine(name, start.array(), end, settings);
        yield isAll || end > MOST_UNTELLING ? EventFormat.Kind.DEBEZIUM : EventFormat.Kind.AUTO;
      }
    };
  }

  /** A wrong guess would make a bad event of every later line. */
  private static void checkNoLongLine(String name, byte[] text, int end, TextSettings settings) {
    for (int from = 0, at = 0; at < end; at++) {
      if (text[at] == '\n') {
        from = at + 1;
      } else if (at - from >= settings.rowLimit().bytes()) {
        throw new SluiceException(
            ErrorCode.LIMIT_EXCEEDED,
            "%s: the line that would show the format is longer than the limit of %s. Raise --max-row-size, or give --format."
                .formatted(name, settings.format().maxRowSize()));
      }
    }
  }
}
