package dev.sluice.testkit.doris;

/** Where a frontend sends a load. */
public enum BackendRoute {
  WORKING,
  /** To a port that refuses connections. */
  REFUSING,
  /** To a port that accepts connections and never reads or answers. */
  SILENT,
  /** Nowhere: the frontend answers that no backend is usable. */
  NONE
}
