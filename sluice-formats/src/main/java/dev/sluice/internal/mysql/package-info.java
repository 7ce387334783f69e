/** MySQL's types, table definitions and character sets, and connections to its servers. */
@NullMarked
package dev.sluice.internal.mysql;

import org.jspecify.annotations.NullMarked;
