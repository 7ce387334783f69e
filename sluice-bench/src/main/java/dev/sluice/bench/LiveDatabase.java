package dev.sluice.bench;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** A server whose database {@code bench} has one full table, with its own tools as baselines. */
interface LiveDatabase extends AutoCloseable {
  interface Starter {
    LiveDatabase start(Workbench bench) throws Exception;
  }

  String uri();

  /** The environment with which Sluice logs in. */
  Map<String, String> login();

  Connection connect() throws SQLException;

  String table();

  /** The columns to compare with the lake. The first holds whole numbers. */
  List<String> checked();

  /** Forgets every earlier reader of its log. */
  void reset() throws SQLException;

  /** Reads the table with the server's own tool, and keeps nothing. */
  Measurement dump() throws IOException, InterruptedException;

  /** How many times as long as {@link #dump} a first copy may take. */
  double copyTarget();

  /** Makes so many transactions of about 100 updates, and returns the exact number of updates. */
  long update(int transactions) throws SQLException;

  /** Has each baseline and peer read the last updates, and adds its run to the results. */
  void readUpdates(long updates, Results results)
      throws IOException, InterruptedException, SQLException;

  void judgeUpdates(String run, long updates, Results results);

  @Override
  void close();

  /** Changes the line items of a hundred rows' worth of orders. Of 32 order keys, 8 are in use. */
  static String updateOfLineItems(int transaction, int transactions, double scale) {
    long first = (long) (6_000_000 * scale * transaction / transactions);
    return "UPDATE lineitem SET l_extendedprice = l_extendedprice + 1 WHERE l_orderkey >= %d AND l_orderkey < %d"
        .formatted(first, first + 100);
  }
}
