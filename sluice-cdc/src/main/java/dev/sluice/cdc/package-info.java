/**
 * Keeps a lake equal to a database of any kind. Tables are read with plain queries and the log with
 * Debezium's embedded engine. {@link dev.sluice.cdc.Database} holds what differs.
 */
@NullMarked
package dev.sluice.cdc;

import org.jspecify.annotations.NullMarked;
