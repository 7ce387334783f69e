package dev.sluice.simulation;

import static dev.sluice.simulation.Site.CATALOG;
import static dev.sluice.simulation.Site.DORIS;
import static dev.sluice.simulation.Site.INPUT;
import static dev.sluice.simulation.Site.JOURNAL;
import static dev.sluice.simulation.Site.SPILL;
import static dev.sluice.simulation.Site.STATE;
import static dev.sluice.simulation.Site.WAREHOUSE;

import java.util.Set;

/** What can go wrong in the middle of a command, and where. */
enum Mishap {
  /** The process dies. What it wrote is still in the page cache. */
  KILL(SPILL, STATE, WAREHOUSE, JOURNAL, CATALOG, DORIS),
  /** The machine dies, and writes that were not synced may be lost. */
  POWER_CUT(SPILL, STATE, WAREHOUSE, JOURNAL, CATALOG, DORIS),
  /** One operation fails. */
  IO_ERROR(INPUT, SPILL, STATE, WAREHOUSE, JOURNAL),
  /** Every write fails until the command ends. */
  DISK_FULL(SPILL, STATE, WAREHOUSE, JOURNAL),
  /** One write stores a wrong bit and reports success. */
  WRONG_BIT(SPILL),
  /** A commit happens, and its reply is lost. */
  REPLY_LOST(CATALOG),
  /** A commit never arrives. */
  REQUEST_LOST(CATALOG),
  /** A commit times out, and arrives later, perhaps during another command. */
  REQUEST_LATE(CATALOG),
  /** Another writer commits first. */
  RIVAL(CATALOG);

  final Set<Site> sites;

  Mishap(Site... sites) {
    this.sites = Set.of(sites);
  }
}
