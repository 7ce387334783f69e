/** A load's settings, and the planning of its table. */
@NullMarked
package dev.sluice.load.internal.plan;

import org.jspecify.annotations.NullMarked;
