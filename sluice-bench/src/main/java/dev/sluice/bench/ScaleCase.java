package dev.sluice.bench;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A departure from the reference workload in size, in shape or in memory. */
enum ScaleCase {
  /** What the others' times are compared with. */
  REFERENCE,
  /** Ten times the rows. */
  TENFOLD,
  /** The reference's rows in 50,001 partitions at scale 1, where there are 200,000 parts. */
  PARTITIONS,
  /** 1,000 tables at scale 1: a dump for {@code load}, and Debezium's events for {@code ingest}. */
  TABLES,
  COLUMNS,
  LARGE_ROWS,
  ONE_KEY,
  /** The reference, with the least budget that Sluice accepts. */
  LEAST_MEMORY;

  private static final int MANY_TABLES = 1000;

  /** As many as make a file of the reference's size. */
  private static final int EVENTS = 2_000_000;

  /** In the order in which they run: a delivery sends what the load has made. */
  enum Verb {
    LOAD,
    DELIVER,
    /** A second delivery, after a tenth of the rows were updated. */
    UPDATES,
    INGEST;

    String word() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  static List<String> names() {
    return Stream.of(values()).map(ScaleCase::word).toList();
  }

  String word() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  List<Verb> verbs() {
    return switch (this) {
      case REFERENCE, TENFOLD -> List.of(Verb.values());
      case LEAST_MEMORY -> List.of(Verb.LOAD, Verb.DELIVER, Verb.UPDATES);
      default -> List.of(Verb.LOAD, Verb.DELIVER, Verb.INGEST);
    };
  }

  Job updates(Workbench bench) throws IOException {
    return Reference.updates(bench.folder, (this == TENFOLD ? 10 : 1) * bench.scale);
  }

  int memoryMib() {
    return this == LEAST_MEMORY ? 256 : Workbench.MEMORY_MIB;
  }

  Job loadJob(Workbench bench) throws IOException {
    return switch (this) {
      case REFERENCE, LEAST_MEMORY -> bench.reference(Reference.BY_MONTH);
      case TENFOLD -> Reference.job(bench.folder, 10 * bench.scale, Reference.BY_MONTH);
      case PARTITIONS -> bench.reference("truncate(4, l_partkey)");
      case TABLES -> Shape.ORDINARY.dump(bench, bench.scaled(MANY_TABLES));
      case COLUMNS -> Shape.MANY_COLUMNS.csv(bench);
      case LARGE_ROWS -> Shape.LARGE_ROWS.csv(bench);
      case ONE_KEY -> Shape.ONE_KEY.csv(bench);
    };
  }

  Job ingestJob(Workbench bench) throws IOException {
    return this == TABLES
        ? ChangeEvents.job(bench.folder, bench.scaled(EVENTS), bench.scaled(MANY_TABLES))
        : loadJob(bench);
  }

  /** Those of each table that the load makes. */
  Columns columns() {
    return switch (this) {
      case REFERENCE, TENFOLD, PARTITIONS, LEAST_MEMORY -> Reference.COLUMNS;
      case TABLES -> Shape.ORDINARY.columns();
      case COLUMNS -> Shape.MANY_COLUMNS.columns();
      case LARGE_ROWS -> Shape.LARGE_ROWS.columns();
      case ONE_KEY -> Shape.ONE_KEY.columns();
    };
  }
}
