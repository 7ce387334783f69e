/** The files of a load: finding them, typing their columns, and reading them in parallel. */
@NullMarked
package dev.sluice.load.internal.input;

import org.jspecify.annotations.NullMarked;
