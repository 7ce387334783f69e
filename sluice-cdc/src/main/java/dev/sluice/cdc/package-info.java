/**
 * Keeps a lake equal to a database of any kind, by copying its tables and following its log. {@link
 * dev.sluice.cdc.Database} holds what differs.
 */
@NullMarked
package dev.sluice.cdc;

import org.jspecify.annotations.NullMarked;
