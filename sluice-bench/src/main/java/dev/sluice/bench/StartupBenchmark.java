package dev.sluice.bench;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Times short commands, from the checkout and from its jars laid out as in the archive. */
final class StartupBenchmark {
  private static final String HELP = "`--help`";
  private static final String LOAD = "`load` of one row";
  private static final String CHECKOUT = ", checkout";
  private static final String RELEASE = ", archive";

  private final Workbench bench;
  private final Results results;

  StartupBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  void shortCommands(int rounds) throws IOException, InterruptedException {
    Path release = release();
    Path row = Files.writeString(bench.folder.resolve("one-row.csv"), "id,name\n1,one\n");
    for (int round = 0; round < rounds; round++) {
      results.add(HELP + CHECKOUT, help(bench.launcher));
      results.add(HELP + RELEASE, help(release));
      results.add(LOAD + CHECKOUT, load(bench.launcher, row));
      results.add(LOAD + RELEASE, load(release, row));
    }
    results.report.table("Seconds: median", "Checkout", "Archive");
    for (String command : List.of(HELP, LOAD)) {
      results.report.row(
          command,
          Report.hundredths(results.medianSeconds(command + CHECKOUT)),
          Report.hundredths(results.medianSeconds(command + RELEASE)));
    }
  }

  private Measurement help(Path launcher) throws IOException, InterruptedException {
    return Measurement.of(new ProcessBuilder(launcher.toString(), "--help"), bench.folder);
  }

  private Measurement load(Path launcher, Path input) throws IOException, InterruptedException {
    LocalFiles.deleteTree(bench.warehouse);
    ProcessBuilder command =
        bench.sluice(Workbench.MEMORY_MIB, "load", input.toString(), "--table", Workbench.TABLE);
    command.command().set(0, launcher.toString());
    return Measurement.of(command, bench.folder);
  }

  private Path release() throws IOException {
    Path release = bench.folder.resolve("release");
    LocalFiles.deleteTree(release);
    Path built = bench.launcher.resolveSibling("sluice-cli/target/launcher");
    List<Path> jars = new ArrayList<>();
    try (DirectoryStream<Path> own = Files.newDirectoryStream(built, "sluice-cli-*.jar")) {
      own.forEach(jars::add);
    }
    for (String jar : Files.readString(built.resolve("classpath")).strip().split(":", -1)) {
      jars.add(Path.of(jar));
    }
    Path lib = Files.createDirectories(release.resolve("lib"));
    for (Path jar : jars) {
      // Two groups may have a jar of the same name.
      Files.copy(jar, lib.resolve(jars.indexOf(jar) + "-" + jar.getFileName()));
    }
    Path bin = Files.createDirectories(release.resolve("bin"));
    return Files.copy(bench.launcher, bin.resolve("sluice"), COPY_ATTRIBUTES);
  }
}
