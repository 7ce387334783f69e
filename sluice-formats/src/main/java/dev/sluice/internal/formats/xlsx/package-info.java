/**
 * Excel workbooks as input to a load. A sheet is written out as CSV, and read as that.
 *
 * <p>The JDK parses the zip and the XML. The readers of workbooks that were considered are either
 * very large, or hold shared strings and formulas outside any budget and cannot tell an empty
 * result from a formula that was never calculated.
 */
@NullMarked
package dev.sluice.internal.formats.xlsx;

import org.jspecify.annotations.NullMarked;
