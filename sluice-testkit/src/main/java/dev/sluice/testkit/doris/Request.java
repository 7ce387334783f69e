package dev.sluice.testkit.doris;

import java.util.Map;

/**
 * One entry of the request log, as it stood when it was read.
 *
 * @param path as sent, with its query
 * @param headers by lower-case name
 * @param label from the header or the query; empty when there is none
 * @param statement the SQL text; empty for other requests
 * @param outcome empty until the request has been handled, then a load's {@code Status}, a label's
 *     state, {@code 307}, {@code FAILED}, {@code code N}, {@code HTTP N} or {@code no reply}
 */
public record Request(
    Listener listener,
    String method,
    String path,
    Map<String, String> headers,
    long bodyBytes,
    String label,
    String statement,
    Fault fault,
    String outcome) {
  /** The method of a statement that came over the MySQL port. It has no path. */
  public static final String MYSQL = "MYSQL";

  public Request {
    headers = Map.copyOf(headers);
  }

  /** Whether this is a stream load, on either hop. */
  public boolean isLoad() {
    return path.endsWith("/_stream_load") || path.contains("/_stream_load?");
  }

  /** Leaves out the headers, which hold the password. */
  @Override
  public String toString() {
    return String.join(" ", listener.name(), method, path, label, statement, "->", outcome);
  }
}
