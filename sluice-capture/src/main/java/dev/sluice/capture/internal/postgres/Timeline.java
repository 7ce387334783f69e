package dev.sluice.capture.internal.postgres;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.OptionalLong;
import org.postgresql.replication.LogSequenceNumber;

/**
 * Whose log a place is in. A standby that is promoted starts a new timeline, which has the old
 * one's log only up to where it forked.
 *
 * @param system the same for a server and all of its standbys
 * @param onStandby whether the log is read on a standby, whose slots no other server gets
 */
record Timeline(String system, long number, boolean onStandby) {
  /** The connection is one for replication. */
  static Timeline of(Connection connection, boolean onStandby) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("IDENTIFY_SYSTEM")) {
      row.next();
      return new Timeline(row.getString(1), row.getLong(2), onStandby);
    }
  }

  boolean isSameAs(Timeline other) {
    return system.equals(other.system) && number == other.number;
  }

  /** Where this one has left an earlier one. Empty if it does not descend from that. */
  OptionalLong forkFrom(Timeline earlier, Address address) throws SQLException {
    if (!system.equals(earlier.system) || number <= earlier.number) {
      return OptionalLong.empty();
    }
    try (Connection connection = address.connectForReplication();
        Statement statement = connection.createStatement();
        ResultSet history = statement.executeQuery("TIMELINE_HISTORY " + number)) {
      history.next();
      return history
          .getString(2)
          .lines()
          .map(line -> line.split("\t", -1))
          .filter(fields -> fields[0].equals(Long.toString(earlier.number)))
          .mapToLong(fields -> LogSequenceNumber.valueOf(fields[1]).asLong())
          .findFirst();
    }
  }
}
