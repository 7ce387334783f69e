/** Iceberg's files and commits, as every verb needs them. */
@NullMarked
package dev.sluice.lake.internal;

import org.jspecify.annotations.NullMarked;
