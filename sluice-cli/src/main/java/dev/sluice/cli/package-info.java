/** The {@code sluice} command: a thin caller of the library. Its classes are no API. */
@NullMarked
package dev.sluice.cli;

import org.jspecify.annotations.NullMarked;
