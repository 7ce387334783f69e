package dev.sluice.cli.internal.memory;

import static dev.sluice.cli.internal.memory.Workload.Trait.DUCKDB;
import static dev.sluice.cli.internal.memory.Workload.Trait.FOLLOW;
import static dev.sluice.cli.internal.memory.Workload.Trait.INGEST;
import static dev.sluice.cli.internal.memory.Workload.Trait.PIPELINE;
import static dev.sluice.cli.internal.memory.Workload.Trait.REMOTE_LAKE;
import static dev.sluice.cli.internal.memory.Workload.Trait.SERVER;

import java.util.OptionalLong;

/**
 * Sizes a JVM. {@code --memory} bounds the whole process, but flags can only bound the heap, so the
 * heap is what is left after measured allowances for the rest. {@link ProcessMemory} divides that
 * heap by the same figures. All sizes are in MiB.
 */
public final class MemoryPlan {
  public static final long DEFAULT_TOTAL = 1024;
  public static final long LEAST_TOTAL = 256;

  /** The JVM in a pipeline or beside DuckDB, with the code of the native libraries. */
  static final long LARGER_JVM = 200;

  /** Beside DuckDB the heap is one such part of the total. In a pipeline, DuckDB is. */
  static final int DUCKDB_PARTS = 4;

  /** The young generation is at most one such part of the heap. Buffers live in the others. */
  static final int HEAP_PARTS = 8;

  static final int MOST_THREADS = 1024;

  /** One such part of the total is kept free outside the heap, for the workers. */
  private static final int TOTAL_PARTS = 16;

  /** What a worker can need outside the heap: a window of zstd. */
  private static final long BESIDE_WORKER = 8;

  private static final long JVM = 128;
  private static final long SERVER_CLIENT = 40;
  private static final long LAKE_CLIENTS = 56;
  private static final long DUCKDB_CODE = 56;
  private static final long FURTHER_SOURCE = 16;
  private static final long COMPILED_CODE = 24;
  private static final long FURTHER_COMPILER = 32;
  private static final long FURTHER_ARENA = 4;

  /** Enough for Sluice to say that it is not enough. */
  private static final long LEAST_HEAP = 48;

  /** A worker with less would make many short runs and small row groups. */
  private static final long HEAP_PER_WORKER = 48;

  /** Below these, a JVM's further threads would gain less than the heap that they cost. */
  private static final int LEAST_PARALLEL_CORES = 4;

  private static final long LEAST_PARALLEL_HEAP = 512;

  /** The compiler threads and the malloc arenas of a JVM on few cores. */
  private static final int PAIR = 2;

  private final long total;
  private final Workload work;
  private final boolean parallel;
  private final int workers;
  private final int cores;

  /**
   * Plans for a command.
   *
   * @param cores how many the command is to use
   */
  public MemoryPlan(long total, Workload work, int cores) {
    this.total = Math.max(total, LEAST_TOTAL);
    this.work = work;
    long heap = serialHeap();
    this.parallel =
        cores >= LEAST_PARALLEL_CORES && heap >= LEAST_PARALLEL_HEAP && !isMostlyDuckDb();
    this.workers =
        Math.max(
            workersInAllowance(this.total),
            parallel ? (int) Math.min(Math.min(cores, MOST_THREADS), heap / HEAP_PER_WORKER) : 0);
    this.cores = Math.min(cores, workers);
  }

  /** How many workers the part that is always kept free has room for. */
  static int workersInAllowance(long total) {
    return (int) Math.min(MOST_THREADS, total / TOTAL_PARTS / BESIDE_WORKER);
  }

  public long total() {
    return total;
  }

  /** Whether the JVM gets more threads and arenas of its own, which the heap pays for. */
  public boolean isParallel() {
    return parallel;
  }

  public int mostWorkers() {
    return workers;
  }

  /** More than 16 have little to share in a young generation of this size. */
  public int collectorThreads() {
    return parallel ? Math.min(cores, 16) : 1;
  }

  public int compilerThreads() {
    return parallel ? (int) Math.min(6, PAIR + Math.min(cores / 4, total / 1024)) : PAIR;
  }

  /** Each of glibc's arenas keeps what was freed in it, and it would make eight for each core. */
  public int mallocArenas() {
    return parallel ? Math.min(cores / 2, 16) : PAIR;
  }

  public long heap() {
    long heap = serialHeap();
    if (!parallel) {
      return heap;
    }
    return heap
        - heap / 20 // The parallel collector's tables.
        - BESIDE_WORKER * (workers - workersInAllowance(total))
        - FURTHER_COMPILER * (compilerThreads() - PAIR)
        - FURTHER_ARENA * (mallocArenas() - PAIR);
  }

  /** Starting at full size saves collections, but a heap beyond the machine could not start. */
  public long initialHeap() {
    return Math.min(heap(), Math.max(2048, young() * 2));
  }

  public long young() {
    return Math.min(heap() / HEAP_PARTS, Math.max(128, 64L * collectorThreads()));
  }

  /** In a command that lasts, the JVM would compile more and more of its libraries. */
  public OptionalLong codeCache() {
    boolean moreCode =
        work.has(PIPELINE) || work.has(SERVER) || work.has(REMOTE_LAKE) || work.has(DUCKDB);
    return work.isLongLived()
        ? OptionalLong.of(Math.min(240, COMPILED_CODE + total / 32 + (moreCode ? 16 : 0)))
        : OptionalLong.empty();
  }

  /** All of a class archive is resident, also the classes that the command never uses. */
  public boolean hasRoomForClassArchive() {
    return !work.isLongLived() || total >= 512;
  }

  private boolean isMostlyDuckDb() {
    return work.has(DUCKDB) && !work.has(PIPELINE);
  }

  private long serialHeap() {
    if (isMostlyDuckDb()) {
      return total / DUCKDB_PARTS;
    }
    long outside = work.has(REMOTE_LAKE) ? LAKE_CLIENTS : 0;
    if (work.has(PIPELINE)) {
      // As for ingest from a server, and the status page. Each source has an index and threads.
      outside += LARGER_JVM + total * 3 / 32 + FURTHER_SOURCE * Math.max(0, work.sources() - 1);
      outside += work.has(DUCKDB) ? DUCKDB_CODE + total / DUCKDB_PARTS : 0;
    } else {
      outside += JVM + total / TOTAL_PARTS;
      if (work.has(INGEST)) {
        // RocksDB's code and cache, and the compiled code of a long run.
        outside += Math.max(40, 16 + total / 32) + (work.has(SERVER) ? SERVER_CLIENT : 0);
      } else if (work.has(FOLLOW)) {
        outside += COMPILED_CODE;
      }
    }
    return Math.max(LEAST_HEAP, total - outside);
  }
}
