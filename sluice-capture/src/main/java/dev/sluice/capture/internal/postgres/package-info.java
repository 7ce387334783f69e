/**
 * PostgreSQL as a {@link dev.sluice.cdc.Database}. Tables are read with {@code COPY} in binary, and
 * the log from a replication slot with {@code pgoutput}.
 */
@NullMarked
package dev.sluice.capture.internal.postgres;

import org.jspecify.annotations.NullMarked;
