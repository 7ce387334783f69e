package dev.sluice.internal.formats.dump;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LogPositionTest {
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final String PURGED =
      "SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '%s:1-5,\n%1$s:tag:7';\n".formatted(UUID);

  @Test
  void anOffsetIsPreferredToGtids() {
    assertThat(
            LogPosition.in(
                PURGED
                    + "-- CHANGE REPLICATION SOURCE TO SOURCE_LOG_FILE='my-bin.000002',"
                    + " SOURCE_LOG_POS=157;"))
        .hasValue("my-bin.000002:157");
  }

  @Test
  void gtidsOfEitherServerAreGivenOnOneLine() {
    assertThat(LogPosition.in(PURGED)).hasValue("%s:1-5,%1$s:tag:7".formatted(UUID));
    assertThat(LogPosition.in("-- SET GLOBAL gtid_slave_pos='0-1-5';")).hasValue("0-1-5");
  }

  @Test
  void anEmptySetAndTheTextOfARowAreNoPosition() {
    assertThat(LogPosition.in("SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '';")).isEmpty();
    assertThat(LogPosition.in("INSERT INTO t VALUES (\"\n" + PURGED + "\");")).isEmpty();
  }
}
