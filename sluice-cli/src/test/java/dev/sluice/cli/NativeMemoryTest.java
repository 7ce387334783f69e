package dev.sluice.cli;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Child;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What a commit takes outside the heap must be free when it ends, with no garbage collection. */
@Tag("slow")
@EnabledOnOs(OS.LINUX)
class NativeMemoryTest {
  private static final int TABLES = 10;

  /** A heap that is resident from the start, and too large to be collected during the test. */
  private static final String NO_COLLECTION = "-Xms900m -Xmx900m -Xmn850m -XX:+AlwaysPreTouch";

  @TempDir Path folder;
  private int batches;

  @Test
  void commitsLeaveTheResidentSizeLevel() throws Exception {
    Files.createFile(folder.resolve("events.json"));
    List<String> arguments =
        List.of(
            "ingest",
            "events.json",
            "--format=debezium",
            "--key=id",
            "--follow",
            "--commit-rows=" + TABLES,
            "--maintain=off",
            "--memory=256m");
    try (Child ingest =
        Child.java(folder, Map.of("_JAVA_OPTIONS", NO_COLLECTION), Main.class, arguments)) {
      long warm = residentMebibytesAfter(4, ingest);
      long later = residentMebibytesAfter(10, ingest);

      // Newly compiled code takes about 6 MiB, and a zlib stream for each manifest would take 27
      // more.
      assertThat(later - warm).isLessThan(18);
    }
  }

  private long residentMebibytesAfter(int moreBatches, Child ingest) throws Exception {
    StringBuilder events = new StringBuilder();
    for (int event = 0; event < moreBatches * TABLES; event++) {
      events.append(
          """
          {"op":"u","before":null,"after":{"id":1,"n":%d},"source":{"db":"shop","table":"t%d"}}
          """
              .formatted(event, event % TABLES));
    }
    Files.writeString(folder.resolve("events.json"), events, APPEND);
    batches += moreBatches;
    ingest.await("the batches", () -> ingest.output().contains("\"batch\":" + batches + ","));
    String status = Files.readString(Path.of("/proc/" + ingest.pid() + "/status"));
    return Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1")) >> 10;
  }
}
