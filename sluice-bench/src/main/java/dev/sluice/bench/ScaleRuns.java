package dev.sluice.bench;

import static dev.sluice.bench.Workbench.check;

import dev.sluice.bench.ScaleCase.Verb;
import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** One round of one case: runs its verbs and checks what they make. */
final class ScaleRuns {
  private final Workbench bench;
  private final ScaleCase subject;
  private final DiscardingServer server;
  private boolean delivered;
  private boolean triedToLoad;
  private boolean loaded;

  /** A run that ended well, with the right rows. */
  record Run(long inputBytes, Measurement measurement, ScratchWatch.Peaks scratch) {}

  ScaleRuns(Workbench bench, ScaleCase subject, DiscardingServer server) {
    this.server = server;
    this.bench = bench;
    this.subject = subject;
  }

  Run run(Verb verb) throws IOException, InterruptedException {
    return switch (verb) {
      case LOAD -> write(verb, subject.loadJob(bench));
      case INGEST -> write(verb, subject.ingestJob(bench));
      case DELIVER -> deliver(subject.loadJob(bench));
      case UPDATES -> deliverUpdates(subject.updates(bench));
    };
  }

  private Run write(Verb verb, Job job) throws IOException, InterruptedException {
    triedToLoad = verb == Verb.LOAD;
    loaded = false;
    LocalFiles.deleteTree(bench.warehouse);
    Run run = measure(bench.sluice(subject.memoryMib(), verb.word(), job), Files.size(job.input()));
    bench.checkTables(job);
    loaded = verb == Verb.LOAD;
    return run;
  }

  private Run deliver(Job job) throws IOException, InterruptedException {
    if (!triedToLoad) {
      write(Verb.LOAD, job);
    } else if (!loaded) {
      throw new IOException("The load failed, so there is nothing to deliver");
    }
    Run run = send(job, 0);
    delivered = true;
    return run;
  }

  private Run deliverUpdates(Job updates) throws IOException, InterruptedException {
    if (!delivered) {
      deliver(subject.loadJob(bench));
    }
    long rows = updates.expected().rows();
    check(bench.load(updates.input(), List.of()).count("rows_displaced"), rows);
    server.alsoCount(LineItems.UPDATE_MARK);
    return send(updates, rows);
  }

  /** The server must get the job's rows, and no others. */
  private Run send(Job job, long marks) throws IOException, InterruptedException {
    String namespace = job.tables().namespace();
    Run run =
        measure(
            bench.deliver(subject.memoryMib(), namespace + ".*", server, namespace),
            Contents.bytes(bench.warehouse.resolve(namespace)));
    DiscardingServer.Received received = server.take();
    check(
        List.of(received.rows(), received.digest()),
        List.of(job.expected().rows(), job.expected().firstSum() + marks));
    return run;
  }

  private Run measure(ProcessBuilder command, long inputBytes)
      throws IOException, InterruptedException {
    try (ScratchWatch watch = ScratchWatch.start(bench.warehouse)) {
      return new Run(inputBytes, Measurement.of(command, bench.folder), watch.peaks());
    }
  }
}
