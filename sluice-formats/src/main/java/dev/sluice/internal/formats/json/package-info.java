/** JSON Lines and JSON arrays as input to a load. */
@NullMarked
package dev.sluice.internal.formats.json;

import org.jspecify.annotations.NullMarked;
