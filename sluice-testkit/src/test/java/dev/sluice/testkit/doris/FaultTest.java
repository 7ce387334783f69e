package dev.sluice.testkit.doris;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FaultTest extends DoubleFixture {
  @ParameterizedTest
  @CsvSource({
    "COMMIT_THEN_DROP_REPLY, no reply, VISIBLE, VISIBLE",
    "COMMIT_THEN_FAIL, Fail, VISIBLE, VISIBLE",
    "FAIL_LEAVING_PREPARE, Fail, PREPARE, ABORTED",
    "RUNNING_THEN_ABORT, '\"RUNNING\"', PREPARE, ABORTED",
    "RUNNING_THEN_COMMIT, '\"RUNNING\"', PREPARE, VISIBLE",
    "PRECOMMITTED_THEN_ABORT, PRECOMMITTED, PRECOMMITTED, ABORTED",
    "DROP_REPLY_THEN_ABORT, no reply, PREPARE, ABORTED",
    "DROP_REPLY_THEN_COMMIT, no reply, PREPARE, VISIBLE",
    "BEGIN_LATE, no reply, UNKNOWN, VISIBLE",
    "EMPTY_EXISTING_JOB_STATUS, 'JobStatus\" : \"\"', VISIBLE, VISIBLE",
    "EMPTY_EXISTING_JOB_STATUS_THEN_ABORT, 'JobStatus\" : \"\"', PREPARE, ABORTED",
    "PUBLISH_TIMEOUT, Publish Timeout, COMMITTED, VISIBLE",
    "HTML_502, <h1>502, VISIBLE, VISIBLE",
    "HTML_502_BEFORE_LOAD, <h1>502, UNKNOWN, UNKNOWN",
    "WRONG_COUNT, 'LoadedRows\" : 2', VISIBLE, VISIBLE",
    "TOO_MANY_VERSIONS, failed to init rowset builder. version count, ABORTED, ABORTED",
    "TOO_MANY_TRANSACTIONS, current running txns on db, UNKNOWN, UNKNOWN",
    "WRITE_LOCK_TIMEOUT, write lock timeout, ABORTED, ABORTED",
    "TRANSACTION_TIMEOUT, timeout by txn manager, ABORTED, ABORTED",
    "NO_MASTER, Have not get FE Master heartbeat yet, UNKNOWN, UNKNOWN",
    "MEMORY_LIMIT, MEM_LIMIT_EXCEEDED, ABORTED, ABORTED",
    "TOO_FEW_REPLICAS, replica, ABORTED, ABORTED",
    "RPC_ERROR, RPC, ABORTED, ABORTED"
  })
  void repliesAndSettles(Fault fault, String reply, String first, String last) throws IOException {
    doris.inject(fault);
    assertThat(replyTo("a")).contains(reply);
    assertThat(column("id")).hasSize(first.equals("VISIBLE") ? 1 : 0);
    assertThat(List.of(state("a"), state("a"), state("a"))).containsExactly(first, first, last);
    assertThat(column("id")).hasSize(last.equals("VISIBLE") ? 1 : 0);
  }

  @Test
  void resendingUnderOneLabelLoadsOnceWhateverGoesWrong() {
    List<Fault> faults = Arrays.stream(Fault.values()).filter(fault -> !fault.stalls()).toList();
    Random random = new Random(7);
    doris.chooseFaults(load -> faults.get(random.nextInt(faults.size())));
    for (int i = 0; i < 300; i++) {
      String reply = "";
      while (!reply.contains("FINISHED")) {
        reply = replyTo("chunk" + i);
      }
    }
    doris.settle();
    assertThat(column("id")).hasSize(300);
    assertThat(doris.violations()).isEmpty();
  }

  @Test
  void damagedSuccessesHaveCommitted() throws IOException {
    doris.inject(Fault.TRUNCATED_JSON, Fault.WRONG_LABEL);
    assertThatThrownBy(load(ROW, "label: a")::json).isInstanceOf(JsonProcessingException.class);
    assertThat(load(ROW, "label: b").text("Label")).isNotEqualTo("b");
    assertThat(List.of(state("a"), state("b"))).containsOnly("VISIBLE");
  }

  @ParameterizedTest
  @CsvSource({"STALLED_READ, PREPARE, ABORTED", "COMMIT_THEN_HANG, VISIBLE, VISIBLE"})
  void stalls(Fault fault, String first, String last) throws IOException {
    doris.inject(fault);
    try (Wire wire = new Wire(doris.backend())) {
      wire.head(LOAD, headers(ROW.length(), "label: a")).read();
      wire.send(ROW.getBytes(UTF_8)).socket.setSoTimeout(300);
      assertThatThrownBy(wire::read).isInstanceOf(SocketTimeoutException.class);
    }
    assertThat(state("a")).isEqualTo(first);
    doris.settle();
    assertThat(state("a")).isEqualTo(last);
  }

  @Test
  void whatNobodyPollsSettlesAfterEnoughRequests() throws IOException {
    doris.settings().settleAfterRequests(1);
    doris.inject(Fault.BEGIN_LATE);
    replyTo("a");
    state("other");
    assertThat(doris.labelState("db", "a")).isEqualTo("UNKNOWN");
    state("other");
    assertThat(doris.labelState("db", "a")).isEqualTo("VISIBLE");
  }

  @Test
  void theLaterCommitWinsAndPublishesEarlierOnes() throws IOException {
    table("id INT, v STRING", "UNIQUE", "");
    doris.inject(Fault.RUNNING_THEN_COMMIT, Fault.PUBLISH_TIMEOUT);
    load("{\"id\":1,\"v\":\"started first\"}", "label: a");
    load("{\"id\":1,\"v\":\"unpublished\"}", "label: b");
    load("{\"id\":1,\"v\":\"started last\"}", "label: c");
    assertThat(state("b")).isEqualTo("VISIBLE");
    assertThat(column("v")).containsExactly("started last");
    doris.settle();
    assertThat(column("v")).containsExactly("started first");
  }

  @Test
  void aCommitAfterATruncateLosesItsRows() throws IOException {
    doris.inject(Fault.RUNNING_THEN_COMMIT);
    load(ROW, "label: a");
    doris.sql("TRUNCATE TABLE db.t");
    doris.settle();
    assertThat(state("a")).isEqualTo("VISIBLE");
    assertThat(column("id")).isEmpty();
  }

  @Test
  void hooksSurroundTheEffectAndCanCutTheConnection() {
    List<String> seen = new CopyOnWriteArrayList<>();
    doris.beforeRequest(request -> seen.add(doris.labelState("db", request.label())));
    doris.beforeReply(
        request -> {
          seen.add(doris.labelState("db", request.label()) + " " + request.outcome());
          throw new IllegalStateException();
        });
    assertThat(replyTo("a")).isEqualTo("no reply");
    assertThat(seen).containsExactly("UNKNOWN", "VISIBLE Success");
  }

  @Test
  void settlingWaitsForTheLoadOfAClientThatHasGone() throws IOException {
    doris.inject(Fault.DROP_REPLY_THEN_COMMIT);
    byte[] body = ROW.repeat(1000).getBytes(UTF_8);
    try (Wire wire = new Wire(doris.backend())) {
      wire.head(LOAD, headers(body.length, "label: a")).read();
      wire.send(body);
    }
    doris.settle();
    assertThat(column("id")).hasSize(1000);
  }

  private String replyTo(String label) {
    try {
      return load(ROW, "label: " + label).body();
    } catch (IOException e) {
      return "no reply";
    }
  }
}
