/** Reads JSON text straight into cells, with no tree and no number passing through a double. */
@NullMarked
package dev.sluice.internal.json;

import org.jspecify.annotations.NullMarked;
