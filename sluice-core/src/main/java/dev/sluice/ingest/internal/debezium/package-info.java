/** Debezium's change events in JSON. */
@NullMarked
package dev.sluice.ingest.internal.debezium;

import org.jspecify.annotations.NullMarked;
