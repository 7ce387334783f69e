package dev.sluice.testkit.doris;

/**
 * What goes wrong with one load on the backend. "Later" is defined by {@link
 * Settings#settleAfterPolls}. A load that is refused anyway, for its label or its data, stays
 * refused: the fault can then only damage the reply.
 */
public enum Fault {
  NONE,
  /** Commits, then closes the connection without a reply. */
  COMMIT_THEN_DROP_REPLY,
  /** Commits, then holds the connection without a reply. */
  COMMIT_THEN_HANG,
  /** Commits, then says {@code Fail}. */
  COMMIT_THEN_FAIL,
  /** Says {@code Fail} and leaves the label in PREPARE. Aborts later. */
  FAIL_LEAVING_PREPARE,
  /** Takes the body and reports its own label as RUNNING, as if sent twice. Aborts later. */
  RUNNING_THEN_ABORT,
  /** Takes the body and reports its own label as RUNNING, as if sent twice. Commits later. */
  RUNNING_THEN_COMMIT,
  /** Takes the body and reports its own label as PRECOMMITTED. Aborts later. */
  PRECOMMITTED_THEN_ABORT,
  /** Takes the body and closes the connection with the label in PREPARE. Aborts later. */
  DROP_REPLY_THEN_ABORT,
  /** Takes the body and closes the connection with the label in PREPARE. Commits later. */
  DROP_REPLY_THEN_COMMIT,
  /**
   * Takes the body and closes the connection with the label still unknown. The load begins later,
   * or is turned away as soon as another commits under its label.
   */
  BEGIN_LATE,
  /** Commits, then reports a label conflict with an empty {@code ExistingJobStatus}. */
  EMPTY_EXISTING_JOB_STATUS,
  /** Reports a label conflict with an empty {@code ExistingJobStatus}. Aborts later. */
  EMPTY_EXISTING_JOB_STATUS_THEN_ABORT,
  /** Commits. The rows become visible later, or with the next load into the table. */
  PUBLISH_TIMEOUT,
  /** Commits, then sends half of the JSON as a complete HTTP reply. */
  TRUNCATED_JSON,
  /** Commits, then a proxy answers with an HTML page. */
  HTML_502,
  /** A proxy answers with an HTML page, and no transaction begins. */
  HTML_502_BEFORE_LOAD,
  /** Sends {@code 100}, then reads nothing and holds the label in PREPARE. Aborts later. */
  STALLED_READ,
  /** Commits, then says {@code Success} with one row too many. */
  WRONG_COUNT,
  /** Commits, then says {@code Success} under another label. */
  WRONG_LABEL,
  /** Fails after the body. */
  TOO_MANY_VERSIONS(
      "[E-235]failed to init rowset builder. version count: 2001, exceed limit: 2000, tablet: 10"),
  /** Fails on the headers. */
  TOO_MANY_TRANSACTIONS(
      "[ANALYSIS_ERROR]errCode = 2, detailMessage = current running txns on db 10 is 1000,"
          + " larger than limit 1000"),
  /** Fails after the body. */
  WRITE_LOCK_TIMEOUT(
      "[ANALYSIS_ERROR]errCode = 2, detailMessage = get tableList write lock timeout"),
  /** Fails after the body. */
  TRANSACTION_TIMEOUT(
      "[ANALYSIS_ERROR]errCode = 2, detailMessage = transaction is already aborted. abort reason:"
          + " timeout by txn manager"),
  /** Fails on the headers. */
  NO_MASTER("[SERVICE_UNAVAILABLE]Have not get FE Master heartbeat yet"),
  /** Fails halfway through the body, and closes the connection on the rest. */
  MEMORY_LIMIT("[MEM_LIMIT_EXCEEDED]the process is over its memory limit"),
  /** Fails after the body. */
  TOO_FEW_REPLICAS("[INTERNAL_ERROR]tablet 10 has 1 successful replica and needs 2"),
  /** Fails after the body. */
  RPC_ERROR("[THRIFT_RPC_ERROR]failed to call frontend service");

  private final String message;

  Fault() {
    this("");
  }

  Fault(String message) {
    this.message = message;
  }

  /** Whether the client gets away only by a deadline of its own. */
  public boolean stalls() {
    return this == STALLED_READ || this == COMMIT_THEN_HANG;
  }

  /** Whether the reply is a {@code Success} that should stop a careful client. */
  public boolean misreports() {
    return this == WRONG_COUNT || this == WRONG_LABEL;
  }

  String message() {
    return message;
  }
}
