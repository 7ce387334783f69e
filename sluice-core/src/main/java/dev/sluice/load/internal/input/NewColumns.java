package dev.sluice.load.internal.input;

import dev.sluice.ErrorCode;
import dev.sluice.Progress;
import dev.sluice.SluiceException;
import dev.sluice.internal.columns.ColumnNames;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Names a new table's columns after the headers of its files. */
public final class NewColumns {
  private NewColumns() {}

  /** The columns of all the files, in order of first appearance. Says so if the headers differ. */
  public static ColumnNames of(List<CsvInput> inputs, Progress progress) {
    List<CsvInput> files =
        inputs.stream().filter(input -> !input.header().names().isEmpty()).toList();
    if (files.isEmpty()) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          inputs.get(0).name()
              + " is empty. A new table needs at least a header, to name its columns.");
    }
    CsvInput first = files.get(0);
    Set<String> usual = folded(first);
    List<CsvInput> unusual = files.stream().filter(file -> !folded(file).equals(usual)).toList();
    Map<String, String> names = new LinkedHashMap<>();
    add(first, names);
    for (CsvInput file : unusual) {
      if (Collections.disjoint(folded(file), usual)) {
        throw refusal(
            file,
            "the first row (%s) shares no column with the header of %s. Add a header, or load the file into another table"
                .formatted(new ColumnNames(file.header().names()), first.name()));
      }
      add(file, names);
    }
    ColumnNames all = new ColumnNames(List.copyOf(names.values()));
    if (!unusual.isEmpty()) {
      progress.note(
          "%s%s other columns than %s. The table gets them all, NULL where a file lacks one: %s."
              .formatted(
                  unusual.get(0).name(),
                  unusual.size() == 1 ? " has" : " and " + (unusual.size() - 1) + " more have",
                  first.name(),
                  all));
    }
    return all;
  }

  private static Set<String> folded(CsvInput file) {
    return file.header().names().stream().map(ColumnNames::fold).collect(Collectors.toSet());
  }

  private static void add(CsvInput file, Map<String, String> names) {
    int before = names.size();
    file.header().names().forEach(name -> names.putIfAbsent(ColumnNames.fold(name), name));
    Optional<String> unusable =
        names.size() == before ? Optional.empty() : ColumnNames.findUnusable(names.values());
    if (unusable.isPresent()) {
      throw refusal(file, "the header has " + unusable.get());
    }
  }

  private static SluiceException refusal(CsvInput file, String problem) {
    return new SluiceException(
        ErrorCode.BAD_INPUT,
        "%s, line %d: %s.".formatted(file.name(), file.header().line(), problem));
  }
}
