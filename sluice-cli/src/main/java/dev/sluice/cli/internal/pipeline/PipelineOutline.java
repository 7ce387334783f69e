package dev.sluice.cli.internal.pipeline;

import dev.sluice.cli.internal.deliver.Targets;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** What the launcher must know of a pipeline file to size the JVM. The values are not checked. */
public record PipelineOutline(
    Optional<String> memory,
    Optional<String> threads,
    int sources,
    boolean hasCatalog,
    boolean hasDuckDb) {
  public static PipelineOutline read(Path file) throws IOException {
    Section top = Section.parse(file.toString(), PipelineFile.read(file));
    boolean duckDb = false;
    for (Section delivery : top.sections("deliveries")) {
      duckDb |= delivery.text("to").orElse("").startsWith(Targets.DUCKDB);
    }
    return new PipelineOutline(
        top.text("memory"),
        top.text("threads"),
        top.sections("sources").size(),
        top.keys().contains("catalog"),
        duckDb);
  }
}
