/** Sinks for databases that are reached through SQL. */
@NullMarked
package dev.sluice.sql;

import org.jspecify.annotations.NullMarked;
