/** The one row format, and what is computed from rows: keys, partitions and checksums. */
@NullMarked
package dev.sluice.internal.row;

import org.jspecify.annotations.NullMarked;
