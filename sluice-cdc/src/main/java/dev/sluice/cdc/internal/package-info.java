/** Debezium's embedded engine, which reads the logs of PostgreSQL and MySQL. */
@NullMarked
package dev.sluice.cdc.internal;

import org.jspecify.annotations.NullMarked;
