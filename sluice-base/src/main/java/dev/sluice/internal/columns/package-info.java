/** Columns: their names and types, the options that declare them, and their place in a target. */
@NullMarked
package dev.sluice.internal.columns;

import org.jspecify.annotations.NullMarked;
