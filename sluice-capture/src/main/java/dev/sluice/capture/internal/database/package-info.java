/**
 * Keeps a lake equal to a database of any kind. Tables are read with plain queries and the log with
 * Debezium's embedded engine. {@link dev.sluice.capture.internal.database.Database} holds what
 * differs.
 */
@NullMarked
package dev.sluice.capture.internal.database;

import org.jspecify.annotations.NullMarked;
