/** The parts of the Doris sink. */
@NullMarked
package dev.sluice.doris.internal;

import org.jspecify.annotations.NullMarked;
