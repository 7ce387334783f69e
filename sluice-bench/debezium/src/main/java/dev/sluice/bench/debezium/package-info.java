/** The peer for following a database. */
@NullMarked
package dev.sluice.bench.debezium;

import org.jspecify.annotations.NullMarked;
