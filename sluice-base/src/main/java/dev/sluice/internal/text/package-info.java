/** Typed values from text and back: parsers that never change a value, and type inference. */
@NullMarked
package dev.sluice.internal.text;

import org.jspecify.annotations.NullMarked;
