package dev.sluice.simulation;

/** Where a process meets the world, and so where something can go wrong. */
enum Site {
  INPUT(20),
  SPILL(60),
  STATE(5),
  WAREHOUSE(30),
  JOURNAL(12),
  CATALOG(3),
  DORIS(12);

  /** About how many operations a short command does here, so that faults fall all through it. */
  final int operations;

  Site(int operations) {
    this.operations = operations;
  }
}
