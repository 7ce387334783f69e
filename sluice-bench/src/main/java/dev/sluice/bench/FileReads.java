package dev.sluice.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** The bytes that a run of Sluice really reads from files, by the JVM's record of every read. */
record FileReads(Path recording) {
  ProcessBuilder recorded(ProcessBuilder sluice) throws IOException {
    Path settings = recording.resolveSibling("file-reads.jfc");
    Files.writeString(
        settings,
        """
        <configuration version="2.0">
          <event name="jdk.FileRead">
            <setting name="enabled">true</setting>
            <setting name="threshold">0 ms</setting>
            <setting name="stackTrace">false</setting>
          </event>
        </configuration>
        """);
    Files.deleteIfExists(recording);
    sluice
        .environment()
        .put(
            "SLUICE_JAVA_OPTS",
            "-XX:StartFlightRecording=settings=" + settings + ",filename=" + recording);
    return sluice;
  }

  long bytesUnder(Path folder) throws IOException {
    long bytes = 0;
    try (RecordingFile events = new RecordingFile(recording)) {
      while (events.hasMoreEvents()) {
        RecordedEvent event = events.readEvent();
        if (event.hasField("bytesRead")
            && String.valueOf(event.getString("path")).startsWith(folder.toString())) {
          bytes += event.getLong("bytesRead");
        }
      }
    }
    return bytes;
  }
}
