/** Gives each input to its format. */
@NullMarked
package dev.sluice.internal.formats.open;

import org.jspecify.annotations.NullMarked;
