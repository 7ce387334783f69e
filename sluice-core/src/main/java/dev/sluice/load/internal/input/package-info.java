/** Finds the files that a load's arguments name. */
@NullMarked
package dev.sluice.load.internal.input;

import org.jspecify.annotations.NullMarked;
