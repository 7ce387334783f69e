/** CSV and TSV as input to a load. */
@NullMarked
package dev.sluice.internal.formats.csv;

import org.jspecify.annotations.NullMarked;
