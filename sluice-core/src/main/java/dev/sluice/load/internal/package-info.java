/** A load from start to commit: its stages, its checkpoints and its retries. */
@NullMarked
package dev.sluice.load.internal;

import org.jspecify.annotations.NullMarked;
