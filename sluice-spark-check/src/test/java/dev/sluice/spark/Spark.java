package dev.sluice.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs {@link SparkMain} on Spark's own classpath, whose Iceberg jar clashes with Sluice's. */
final class Spark implements AutoCloseable {
  private static final Path MODULE =
      Path.of(System.getProperty("sluice.checkout"), "sluice-spark-check");
  private static final Path LOG = MODULE.resolve("target/spark.log").normalize();
  private static final List<String> OPENED =
      List.of(
          "java.lang",
          "java.lang.invoke",
          "java.net",
          "java.nio",
          "java.util",
          "sun.nio.ch",
          "sun.util.calendar");

  private final Process process;
  private final BufferedWriter statements;
  private final BufferedReader replies;

  Spark(Path warehouse, Path scratch) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    OPENED.forEach(name -> command.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
    String classpath =
        Files.readString(MODULE.resolve("spark/target/classpath"))
            + File.pathSeparator
            + MODULE.resolve("target/test-classes");
    command.addAll(List.of("-cp", classpath, SparkMain.class.getName(), warehouse.toString()));
    process =
        new ProcessBuilder(command).directory(scratch.toFile()).redirectError(LOG.toFile()).start();
    statements = process.outputWriter(UTF_8);
    replies = process.inputReader(UTF_8);
  }

  /** The first column of each row of the result. */
  List<String> sql(String statement) throws IOException {
    statements.write(statement.replace('\n', ' '));
    statements.newLine();
    statements.flush();
    List<String> rows = new ArrayList<>();
    for (String line = replies.readLine();
        !SparkMain.DONE.equals(line);
        line = replies.readLine()) {
      if (line == null) {
        throw new IOException("Spark ended at this statement; see " + LOG + ": " + statement);
      }
      rows.add(line);
    }
    return rows;
  }

  @Override
  public void close() throws IOException, InterruptedException {
    try {
      statements.close();
      process.waitFor(30, TimeUnit.SECONDS);
    } finally {
      process.destroyForcibly();
    }
  }
}
