package dev.sluice.testkit.process;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A release of Sluice, built from the git history with the libraries that it had. The build is kept
 * in the user's cache folder, so each machine makes it once. Without the commit, a test that needs
 * the release is skipped, or fails if {@code SLUICE_REQUIRE_SERVERS} is 1.
 */
public enum Release {
  FIRST("3a3ba32d184700b4119a0de5e7cf9cadbcd01adc");

  /** On a new machine, Maven also downloads the libraries. */
  private static final int BUILD_MINUTES = 20;

  private static final String OUTPUT = "target/launcher";
  private static final String COMMAND_LINE_JARS = "sluice-cli/" + OUTPUT + "/classpath";
  private static final String FLINK_JARS = "sluice-flink/" + OUTPUT + "/test-classpath";

  private final String commit;

  Release(String commit) {
    this.commit = commit;
  }

  /** Starts the release's command line. */
  public Child sluice(Path folder, Map<String, String> environment, List<String> arguments)
      throws IOException, InterruptedException {
    String jars = classPath(built().resolve(COMMAND_LINE_JARS));
    return Child.java(folder, environment, jars, "dev.sluice.cli.Main", arguments);
  }

  /**
   * Starts a class of today's tests, with the release's sink and the Flink that it was made for.
   */
  public Child flinkProgram(Path folder, Class<?> main, List<String> arguments) throws Exception {
    Path tests = Path.of(main.getProtectionDomain().getCodeSource().getLocation().toURI());
    String jars = classPath(built().resolve(FLINK_JARS)) + File.pathSeparator + tests;
    return Child.java(folder, Map.of(), jars, main.getName(), arguments);
  }

  /** A file of the release's sources, such as {@code docs/library.md}. */
  public String text(String path) throws IOException, InterruptedException {
    return Files.readString(built().resolve(path));
  }

  /** Maven's list of a module's libraries, and the module's own jar, which lies beside it. */
  private static String classPath(Path list) throws IOException {
    try (Stream<Path> files = Files.list(list.resolveSibling(""))) {
      Path jar =
          files.filter(file -> file.toString().matches(".*(?<!-tests)\\.jar")).findAny().get();
      return jar + File.pathSeparator + Files.readString(list).strip();
    }
  }

  private synchronized Path built() throws IOException, InterruptedException {
    String usual = Path.of(System.getProperty("user.home"), ".cache").toString();
    Path cache = Path.of(System.getenv().getOrDefault("XDG_CACHE_HOME", usual), "sluice/releases");
    Path sources = Files.createDirectories(cache).resolve(commit);
    // Tests in other processes wait here for one build.
    try (FileChannel file = FileChannel.open(cache.resolve(commit + ".lock"), CREATE, WRITE);
        FileLock lock = file.lock()) {
      if (!isBuilt(sources)) {
        build(sources);
      }
    }
    return sources;
  }

  /** The libraries are in Maven's local repository, which may have been emptied since. */
  private static boolean isBuilt(Path sources) throws IOException {
    if (!Files.exists(sources.resolve("built"))) {
      return false;
    }
    List<String> jars = new ArrayList<>();
    for (String list : List.of(COMMAND_LINE_JARS, FLINK_JARS)) {
      jars.addAll(List.of(classPath(sources.resolve(list)).split(File.pathSeparator)));
    }
    return jars.stream().map(Path::of).allMatch(Files::exists);
  }

  private void build(Path sources) throws IOException, InterruptedException {
    String git = Servers.program("git", "git", List.of()).toString();
    String maven = Servers.program("mvn", "maven", List.of()).toString();
    String checkout = System.getProperty("sluice.checkout");
    if (Files.exists(sources)) {
      Servers.deleteFolder(sources);
    }
    Files.createDirectory(sources);
    Path archive = sources.resolve("sources.tar");
    if (!run(sources, git, "-C", checkout, "archive", "--output=" + archive, commit)) {
      throw Servers.missing(
          ("The release %s is not in the git history of %s. Use a clone of the repository, and if"
                  + " it is shallow, run git fetch --unshallow. Git said: %s")
              .formatted(commit, checkout, Files.readString(log(sources))));
    }
    if (!run(sources, "tar", "-xf", archive.toString())
        || !run(
            sources,
            maven,
            "--batch-mode",
            "--quiet",
            "-Dlauncher",
            "--projects=sluice-cli,sluice-flink",
            "--also-make",
            "package",
            "dependency:build-classpath",
            "-Dmdep.outputFile=" + OUTPUT + "/test-classpath")) {
      throw new AssertionError(
          "The release " + commit + " could not be built:\n" + Files.readString(log(sources)));
    }
    Files.createFile(sources.resolve("built"));
  }

  private static Path log(Path sources) {
    return sources.resolve("build.log");
  }

  private static boolean run(Path sources, String... command)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(command)
            .directory(sources.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log(sources).toFile())
            .start();
    try {
      return process.waitFor(BUILD_MINUTES, TimeUnit.MINUTES) && process.exitValue() == 0;
    } finally {
      process.destroyForcibly();
    }
  }
}
