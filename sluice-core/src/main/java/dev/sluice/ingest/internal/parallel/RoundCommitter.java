package dev.sluice.ingest.internal.parallel;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Retry;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.Checkpoints;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.lake.internal.CommitLoop;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which rounds may be committed. Each names the one before it, and is committed only if
 * that is the last that the lake has.
 *
 * <p>A job takes the source over with its first round that has work. A job whose only round is its
 * last, such as an INSERT of a few rows, takes nothing over: all such jobs share another source.
 */
public final class RoundCommitter {
  private final IngestContext context;
  private final long restored;
  private final Counts counts;
  private final Consumer<List<TableIdentifier>> maintenance;
  private @Nullable RoundCommit leased;

  /**
   * Starts.
   *
   * @param restored the checkpoint that the job was restored from, or 0
   * @param maintenance is given the tables of each round, once they have it
   */
  public RoundCommitter(
      IngestContext context,
      long restored,
      Counts counts,
      Consumer<List<TableIdentifier>> maintenance) {
    this.maintenance = maintenance;
    this.context = context;
    this.restored = restored;
    this.counts = counts;
  }

  /** Takes the source over now, for a job with no state that must read the source's position. */
  public void begin(String lineage) throws IOException {
    leased = take(context, lineage, earlier -> {});
  }

  private RoundCommit take(IngestContext source, String lineage, Consumer<Checkpoints.Head> check)
      throws IOException {
    return new RoundCommit(
        source,
        context,
        new Checkpoints(source, Lineage.writerPrefix(lineage), check),
        restored,
        counts,
        maintenance);
  }

  public void commit(Messages.Committable committable) throws IOException {
    Messages.Round round = committable.round();
    if (leased == null && round.isWholeJob()) {
      commitAlone(committable);
      return;
    } else if (leased == null) {
      // A savepoint that is refused must not stop the job that has gone on from it.
      Checkpoints view = Checkpoints.view(context);
      boolean idle = round.previous() == null && !round.hasWork();
      // But a source that has read its position from the lake is relying on it.
      if (!idle || view.saved().state() != null) {
        checkWriter(round, view.head());
      }
      if (isOvertaken(round, view) || (idle && !isOurs(round, view.head()))) {
        return;
      }
      leased = take(context, round.id().lane(), earlier -> checkWriter(round, earlier));
    }
    if (!isOvertaken(round, leased.checkpoints())) {
      leased.commit(committable);
    }
  }

  private void commitAlone(Messages.Committable committable) throws IOException {
    if (committable.round().hasWork()) {
      Retry.after(CommitLoop.ATTEMPTS, ErrorCode.FENCED).perform(() -> takeAndCommit(committable));
    }
  }

  private void takeAndCommit(Messages.Committable committable) throws IOException {
    long started = System.nanoTime();
    try {
      take(
              context.as(context.source() + ":bounded"),
              committable.round().id().lane(),
              earlier -> {})
          .commit(committable);
    } catch (SluiceException e) {
      if (e.code() == ErrorCode.FENCED) {
        // The rival needs about as long as this attempt took.
        LockSupport.parkNanos(
            (System.nanoTime() - started) * ThreadLocalRandom.current().nextInt(1, 4));
      }
      throw e;
    }
  }

  private static boolean isOurs(Messages.Round round, Checkpoints.Head head) {
    return head.writer().startsWith(Lineage.writerPrefix(round.id().lane()));
  }

  private void checkWriter(Messages.Round round, Checkpoints.Head head) {
    boolean mayTakeOver =
        round.previous() == null
            && (round.number() > restored || head.epoch() <= round.foundEpoch());
    if (!mayTakeOver && !isOurs(round, head)) {
      throw Lineage.behind(context, "another job or process has written it since");
    }
  }

  /**
   * Whether the lake has later rounds, of which the restored state has more to say. Refuses any
   * other gap.
   */
  private boolean isOvertaken(Messages.Round round, Checkpoints lake) {
    Position last = lake.stored().positions().get(round.id().lane());
    Position begun = lake.stored().positions().get(Lineage.begun(round.id().lane()));
    Position furthest =
        begun == null ? last : new Position(round.id().lane(), begun.major(), begun.minor());
    if (round.id().equals(furthest) || (begun == null && Objects.equals(last, round.previous()))) {
      return false;
    } else if (furthest != null && round.number() < furthest.major() && round.number() < restored) {
      return true;
    }
    throw Lineage.behind(
        context,
        "it is of checkpoint %d, and the lake's last is %s"
            .formatted(
                round.number(), furthest == null ? "gone" : Long.toString(furthest.major())));
  }
}
