/** Scratch space that has an owner, and is found again when the owner dies. */
@NullMarked
package dev.sluice.internal.spill;

import org.jspecify.annotations.NullMarked;
