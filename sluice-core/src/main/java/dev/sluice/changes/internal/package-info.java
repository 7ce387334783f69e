/** Plans a change window from metadata, and reads it. */
@NullMarked
package dev.sluice.changes.internal;

import org.jspecify.annotations.NullMarked;
