package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cli.internal.output.Console;
import dev.sluice.internal.io.Failures;
import java.io.ByteArrayOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The many ways in which a full disk shows. */
class FullDiskTest {
  static Stream<Throwable> failures() {
    IOException full = new FileSystemException("/a", null, "No space left on device");
    return Stream.of(
        new IOException(
            "journal.db",
            new SQLException("[SQLITE_IOERR_SHMSIZE] I/O error within xShmMap (disk I/O error)")),
        new SluiceException(ErrorCode.IO_ERROR, "Cannot read a.", full),
        new SluiceException(
            ErrorCode.TARGET_FAILED, "db failed.", new SQLException("The table 't' is full")),
        new ExceptionInInitializerError(new RuntimeException(full)));
  }

  @ParameterizedTest
  @MethodSource("failures")
  void isNamedHoweverItIsWrapped(Throwable failure) {
    assertThat(Failures.explain(failure).code()).isEqualTo(ErrorCode.DISK_FULL);
  }

  @Test
  void aFilesNameIsNoEvidence() {
    assertThat(Failures.explain(new NoSuchFileException("No space left.csv")).code())
        .isEqualTo(ErrorCode.IO_ERROR);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void helpThatCannotBeWrittenFails() throws IOException {
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    try (OutputStream full = new FileOutputStream("/dev/full")) {
      Console console =
          new Console(
              InputStream.nullInputStream(), full, new PrintStream(err, true, UTF_8), false);

      assertThat(Main.run(console, Map.of(), "load", "--help")).isEqualTo(1);
    }
    assertThat(err.toString(UTF_8)).contains("[DISK_FULL]");
  }
}
