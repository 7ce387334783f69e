/** Streams of changes into Iceberg tables, exactly once and in fixed memory. */
@NullMarked
package dev.sluice.ingest;

import org.jspecify.annotations.NullMarked;
