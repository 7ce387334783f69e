/** Bulk loading of files into Iceberg, with duplicates resolved as SQL would resolve them. */
@NullMarked
package dev.sluice.load;

import org.jspecify.annotations.NullMarked;
