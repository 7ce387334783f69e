/**
 * The contract of every format: an input is cut into splits, and a decoder turns a split into
 * cells.
 */
@NullMarked
package dev.sluice.internal.formats;

import org.jspecify.annotations.NullMarked;
