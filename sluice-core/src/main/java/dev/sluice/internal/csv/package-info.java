/** CSV and TSV as RFC 4180 defines them, read as bytes and in parallel. */
@NullMarked
package dev.sluice.internal.csv;

import org.jspecify.annotations.NullMarked;
