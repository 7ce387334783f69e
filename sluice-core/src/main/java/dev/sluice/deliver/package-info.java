/** Delivery of a table's changes to another system, exactly once. */
@NullMarked
package dev.sluice.deliver;

import org.jspecify.annotations.NullMarked;
