/** Completes updates that leave unchanged values out, as PostgreSQL's do for TOAST. */
@NullMarked
package dev.sluice.ingest.internal.unchanged;

import org.jspecify.annotations.NullMarked;
