/** The one writer of data files, for rows that a sorter holds in order of partition. */
@NullMarked
package dev.sluice.internal.write;

import org.jspecify.annotations.NullMarked;
