/** Delivers to a server that speaks MySQL's protocol. */
@NullMarked
package dev.sluice.mysql.internal.sink;

import org.jspecify.annotations.NullMarked;
