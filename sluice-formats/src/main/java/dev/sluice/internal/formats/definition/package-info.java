/** Holds rows to a CREATE TABLE: its types, defaults, limits and keys. */
@NullMarked
package dev.sluice.internal.formats.definition;

import org.jspecify.annotations.NullMarked;
