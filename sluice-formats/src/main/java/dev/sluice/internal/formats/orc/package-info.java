/** ORC files as input to a load. */
@NullMarked
package dev.sluice.internal.formats.orc;

import org.jspecify.annotations.NullMarked;
