/** The first stage of a load: text becomes typed rows grouped by partition, and sorted keys. */
@NullMarked
package dev.sluice.load.internal.stage;

import org.jspecify.annotations.NullMarked;
