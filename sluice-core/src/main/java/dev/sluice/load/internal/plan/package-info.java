/** What a load is asked to do, and the table, keys and memory that follow from it. */
@NullMarked
package dev.sluice.load.internal.plan;

import org.jspecify.annotations.NullMarked;
