/** Rows as compact bytes, which sources write and sinks read with no object for a value. */
@NullMarked
package dev.sluice.cells;

import org.jspecify.annotations.NullMarked;
