/** Names that stand for several tables. Not part of the public surface. */
@NullMarked
package dev.sluice.internal.tables;

import org.jspecify.annotations.NullMarked;
