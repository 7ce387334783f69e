package dev.sluice.flink.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.connector.Json;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.Throttle;
import dev.sluice.ingest.internal.parallel.Counts;
import dev.sluice.ingest.internal.parallel.Pacer;
import dev.sluice.internal.io.Failures;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.jspecify.annotations.Nullable;

/**
 * Divides each rate limit among the routers, on the job manager: those that are held up share what
 * the others leave.
 */
public final class RateShares
    implements AggregateFunction<byte[], RateShares.Reports, Map<String, Double>> {
  private static final long serialVersionUID = 1L;
  private static final Duration FORGOTTEN_AFTER = Duration.ofSeconds(5);

  /** One router's demand for each limit. It goes as JSON, since RPC lacks the job's classes. */
  public record Report(int router, int routers, Map<String, Throttle.Demand> demands) {}

  /** The latest of each router, and the one that is being answered. */
  public static final class Reports {
    private final Map<Integer, Report> byRouter = new HashMap<>();
    private final Map<Integer, Long> heard = new HashMap<>();
    private @Nullable Report asking;
  }

  /** A subtask's pacer, with its metrics. */
  public static Pacer pacer(
      IngestContext context,
      StreamingRuntimeContext flink,
      int router,
      int routers,
      Counts counts) {
    MetricGroup metrics = flink.getMetricGroup().addGroup("sluice");
    metrics.gauge("rows", counts.rows::get);
    metrics.gauge(
        "throttledMillis", () -> TimeUnit.NANOSECONDS.toMillis(counts.throttledNanos.get()));

    return new Pacer(
        context,
        routers,
        demands ->
            flink
                .getGlobalAggregateManager()
                .updateGlobalAggregate(
                    "sluice-rate:" + context.source(),
                    Json.write(new Report(router, routers, demands)),
                    new RateShares()),
        counts);
  }

  @Override
  public Reports createAccumulator() {
    return new Reports();
  }

  @Override
  public Reports add(byte[] json, Reports all) {
    return add(Failures.explaining(() -> Json.read(json, Report.class)), all);
  }

  private Reports add(Report report, Reports all) {
    long now = System.nanoTime();
    all.byRouter.put(report.router(), report);
    all.heard.put(report.router(), now);
    all.heard.values().removeIf(time -> now - time > FORGOTTEN_AFTER.toNanos());
    all.byRouter.keySet().retainAll(all.heard.keySet());
    all.asking = report;
    return all;
  }

  @Override
  public Map<String, Double> getResult(Reports all) {
    Report asking = requireNonNull(all.asking);
    double even = 1.0 / asking.routers();
    Map<String, Double> shares = new HashMap<>();
    for (String limit : asking.demands().keySet()) {
      double left = 1;
      int wanting = 1;
      for (Report other : all.byRouter.values()) {
        Throttle.Demand demand =
            other.router() == asking.router() ? null : other.demands().get(limit);
        if (demand != null && (demand.held() || demand.used() > even)) {
          wanting++;
        } else if (demand != null) {
          left -= demand.used();
        }
      }
      shares.put(limit, Math.max(left / wanting, even));
    }
    return shares;
  }

  @Override
  public Reports merge(Reports first, Reports second) {
    second.byRouter.values().forEach(report -> add(report, first));
    return first;
  }
}
