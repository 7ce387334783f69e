package dev.sluice.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.cells.ValueText;
import dev.sluice.lake.Lake;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.iceberg.data.IcebergGenerics;

/** Ingests files and streams. */
abstract class FileFixture extends IngestFixture {
  EventFormat.Builder format = EventFormat.builder();

  IngestResult run(EventSource source) {
    Progress progress =
        new Progress() {
          @Override
          public void note(String message) {
            notes.add(message);
          }
        };
    return new Ingester(
            lake,
            new Resources(MemoryBudget.of(memory), threads, spill()),
            folder.resolve(stateFolder))
        .run(source, options.build(), progress);
  }

  IngestResult ingest(Path path) {
    return run(FileSource.of(path, format.build()));
  }

  IngestResult pipe(String text) {
    return run(
        FileSource.of(new ByteArrayInputStream(text.getBytes(UTF_8)), "input", format.build()));
  }

  /** Adds to a file, and dates it back so that it does not seem to be still growing. */
  Path append(String name, String text) {
    try {
      Path path = folder.resolve(name);
      Files.createDirectories(path.getParent());
      Files.writeString(path, text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      return Files.setLastModifiedTime(path, FileTime.from(Instant.now().minusSeconds(60)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** JSON that is written with single quotes. */
  static String json(String text) {
    return text.replace('\'', '"');
  }

  /** A line with an event of db.t. */
  static String event(char op, String before, String after) {
    return event("t", op, before, after);
  }

  static String event(String table, char op, String before, String after) {
    return json(
        "{'before':%s,'after':%s,'source':{'db':'db','table':'%s'},'op':'%s'}\n"
            .formatted(before, after, table, op));
  }

  List<String> columns() {
    return table().schema().columns().stream()
        .map(
            column ->
                column.name() + " " + column.type().toString().replaceAll("\\d+: |optional ", ""))
        .toList();
  }

  /** The given columns of a table's rows, by Iceberg's reader. */
  List<String> rows(String table, String... columns) {
    return lake.find(Lake.tableName(table)).stream()
        .flatMap(found -> list(IcebergGenerics.read(found).build()).stream())
        .map(
            row ->
                Arrays.stream(columns)
                    .map(row::getField)
                    .map(value -> value == null ? "NULL" : ValueText.of(value))
                    .collect(Collectors.joining(",")))
        .sorted()
        .toList();
  }
}
