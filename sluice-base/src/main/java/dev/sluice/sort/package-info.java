/** An external sorter for byte keys and values, in a fixed amount of memory. */
@NullMarked
package dev.sluice.sort;

import org.jspecify.annotations.NullMarked;
