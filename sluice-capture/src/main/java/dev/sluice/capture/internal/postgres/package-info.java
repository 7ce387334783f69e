/**
 * PostgreSQL as a {@link dev.sluice.cdc.Database}. Every value comes as the server prints it, from
 * {@code COPY} and from the log alike, and one parser reads both.
 */
@NullMarked
package dev.sluice.capture.internal.postgres;

import org.jspecify.annotations.NullMarked;
