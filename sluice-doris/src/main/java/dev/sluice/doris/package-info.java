/** Delivers to Apache Doris by Stream Load. */
@NullMarked
package dev.sluice.doris;

import org.jspecify.annotations.NullMarked;
