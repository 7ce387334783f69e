/** The peer of {@code sluice ingest}. */
@NullMarked
package dev.sluice.bench.flink;

import org.jspecify.annotations.NullMarked;
