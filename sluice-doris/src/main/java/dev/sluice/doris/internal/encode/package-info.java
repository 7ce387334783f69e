/** Writes rows as the text that a load takes. */
@NullMarked
package dev.sluice.doris.internal.encode;

import org.jspecify.annotations.NullMarked;
