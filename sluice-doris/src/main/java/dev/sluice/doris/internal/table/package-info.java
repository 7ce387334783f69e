/** A target table's columns: probing, creating and altering them. */
@NullMarked
package dev.sluice.doris.internal.table;

import org.jspecify.annotations.NullMarked;
