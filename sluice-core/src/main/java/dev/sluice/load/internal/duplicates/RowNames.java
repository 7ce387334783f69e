package dev.sluice.load.internal.duplicates;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.OpenInput;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.load.internal.history.RowPlace;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Turns row ids and encoded keys back into what a user knows them by. */
public interface RowNames {
  RowPlace place(long id) throws IOException;

  /** The values of the key through which the row lost, by column. */
  Map<String, String> key(Losers.Loss loss) throws IOException;

  static RowPlace ofInput(List<OpenInput> inputs, long id) {
    OpenInput input = inputs.get(RowIds.file(id));
    return new RowPlace(input.name(), RowIds.line(id), false, !input.hasRowsOnLines());
  }

  /** The error of {@link OnDuplicate#ERROR}. */
  default SluiceException refusal(Losers.Loss loss) throws IOException {
    String key =
        key(loss).entrySet().stream()
            .map(
                part -> ValueText.printable(part.getKey()) + "=" + ValueText.quote(part.getValue()))
            .collect(Collectors.joining(", "));
    return new SluiceException(
        ErrorCode.DUPLICATE_KEY,
        "%s: the key %s is already in %s. Remove one of the rows, or choose --on-duplicate replace, ignore or remove. Nothing was loaded."
            .formatted(place(loss.id()), key, place(loss.rivalId())));
  }
}
