package dev.sluice.doris.internal;

import dev.sluice.doris.internal.table.TableOptions;

/**
 * Everything that a sink was built with, but how to connect.
 *
 * @param longestString what the cluster's STRING columns hold, in bytes
 */
public record SinkSettings(TableOptions table, boolean csv, int inFlight, int longestString) {}
