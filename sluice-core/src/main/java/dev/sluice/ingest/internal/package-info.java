/** The engine behind an ingestion. */
@NullMarked
package dev.sluice.ingest.internal;

import org.jspecify.annotations.NullMarked;
