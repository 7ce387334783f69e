/** Loading into a table of MySQL, MariaDB or TiDB. */
@NullMarked
package dev.sluice.mysql.internal.load;

import org.jspecify.annotations.NullMarked;
