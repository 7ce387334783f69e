/**
 * MySQL and MariaDB. The catalog says what a table's columns are now, and {@code SchemaHistory}
 * what they were at the place that the log has reached. A statement that is not known to leave rows
 * alone has its tables read again.
 */
@NullMarked
package dev.sluice.mysql.internal.source;

import org.jspecify.annotations.NullMarked;
