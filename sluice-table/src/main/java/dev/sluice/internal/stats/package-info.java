/** Distinct-value sketches, in the form that Iceberg statistics files hold. */
@NullMarked
package dev.sluice.internal.stats;

import org.jspecify.annotations.NullMarked;
