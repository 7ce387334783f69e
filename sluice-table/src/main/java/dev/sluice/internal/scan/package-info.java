/** The one reader of a table's files: rows as cells, with deletes applied. */
@NullMarked
package dev.sluice.internal.scan;

import org.jspecify.annotations.NullMarked;
