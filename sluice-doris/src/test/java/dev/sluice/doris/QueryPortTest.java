package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.doris.QueryPortOwner;
import dev.sluice.testkit.doris.Request;
import dev.sluice.testkit.doris.SqlAccess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** SQL goes over the MySQL port where that can be reached, and otherwise over HTTP. */
class QueryPortTest extends TableFixture {
  @BeforeEach
  void fill() {
    keyed("v", "string");
    append(List.of(row(1L, "é 订单 🙂 'a' \\ {fn x} ?"), row(2L, null)));
  }

  private List<String> routes() {
    return doris.requests().stream()
        .filter(request -> !request.statement().isEmpty())
        .map(Request::method)
        .distinct()
        .toList();
  }

  @Test
  void thePortThatTheFrontendTellsNeedsNoFlag() {
    doris.settings().administrator(true);
    deliver();
    assertThat(verify().isClean()).isTrue();
    assertThat(routes()).containsExactly(Request.MYSQL);
  }

  @Test
  void anAccountWithNoSqlOverHttpHasAllOfItOverThePort() {
    doris.settings().httpSqlNeedsAdministrator(true);
    assertStops(this::deliver, ErrorCode.DDL_NEEDED, "--query-port");
    sink.queryPort(doris.queryPort());
    deliver();
    reload();
    assertThat(verify().isClean()).isTrue();
    assertThat(definition()).contains("[sluice ");
  }

  @Test
  void aDenialOverThePortGivesTheStatementToRun() {
    doris.settings().sqlAccess(SqlAccess.SELECT_ONLY);
    sink.queryPort(doris.queryPort());
    runPrinted(assertStops(this::deliver, ErrorCode.DDL_NEEDED, "Access denied"));
    assertThat(deliver()).isEqualTo(2);
  }

  @Test
  void httpIsUsedIfThePortCannotBeReached() {
    doris.settings().administrator(true);
    doris.stopQueryPort();
    assertThat(deliver()).isEqualTo(2);
    assertThat(routes()).containsExactly("POST");
  }

  @ParameterizedTest
  @EnumSource(names = {"OTHER_DATABASE", "PASSWORD_PROMPT"})
  void anotherServerOnThePortGetsNeitherStatementsNorThePassword(QueryPortOwner owner) {
    doris.settings().administrator(true).queryPortOwner(owner);
    assertThat(deliver()).isEqualTo(2);
    assertThat(routes()).containsExactly("POST");
    assertThat(doris.violations()).isEmpty();
  }

  @Test
  void aPortThatWasNamedMustAnswer() {
    doris.settings().administrator(true);
    sink.queryPort(doris.queryPort());
    doris.stopQueryPort();
    assertStops(this::deliver, ErrorCode.NETWORK_ERROR, "MySQL port", "--query-port 0");
    doris.restartFrontend(doris.frontend());
    sink.queryPort(0);
    assertThat(deliver()).isEqualTo(2);
    assertThat(routes()).containsExactly("POST");
  }

  @Test
  void aStatementWhoseReplyIsLostIsRepeatedOnlyIfThatIsSafe() {
    doris.settings().administrator(true);
    doris.dropSqlReply(statement -> statement.startsWith("CREATE TABLE"));
    assertStops(this::deliver, ErrorCode.NETWORK_ERROR, "mysql://");
    doris.dropSqlReply(statement -> statement.startsWith("DESC"));
    assertThat(deliver()).isEqualTo(2);
    assertThat(doris.requests())
        .filteredOn(request -> request.statement().startsWith("CREATE TABLE"))
        .hasSize(1);
  }

  @Test
  void aPortThatNeverGreetsHasADeadline() throws IOException {
    try (ServerSocket frozen = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      sink.queryPort(frozen.getLocalPort()).retries(0).connectTimeout(Duration.ofSeconds(2));
      assertStops(this::deliver, ErrorCode.NETWORK_ERROR, "mysql://", "no answer within 2.0 s");
    }
  }

  @Test
  void aStatementThatIsNeverAnsweredHasADeadline() {
    // Whatever is slow only the first time is not to count against the short deadline.
    sink.queryPort(doris.queryPort());
    deliver();
    add(3L, "a");
    Semaphore thaw = new Semaphore(0);
    doris.beforeRequest(
        request -> {
          if (request.method().equals(Request.MYSQL)) {
            thaw.acquireUninterruptibly();
          }
        });
    sink.retries(0).requestTimeout(Duration.ofSeconds(2));
    try {
      assertStops(this::deliver, ErrorCode.NETWORK_ERROR, "mysql://", "no answer within 2.0 s");
    } finally {
      thaw.release();
    }
  }

  @Test
  void aPageThatIsTooLargeIsReadInSmallerOnes() {
    append(LongStream.range(3, 12).mapToObj(id -> row(id, "a")).toList());
    append(LongStream.range(12, 30).mapToObj(id -> row(id, "x".repeat(1 << 20))).toList());
    sink.queryPort(doris.queryPort());
    deliver();
    assertThat(verify().isClean()).isTrue();
    assertThat(
            doris.requests().stream()
                .map(Request::statement)
                .filter(each -> each.contains("OFFSET"))
                .map(each -> each.replaceFirst(".* LIMIT (\\d+) .*", "$1")))
        .startsWith("8", "64", "8");
  }
}
