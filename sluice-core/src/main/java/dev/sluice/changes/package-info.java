/** The net change of a table between two snapshots. */
@NullMarked
package dev.sluice.changes;

import org.jspecify.annotations.NullMarked;
