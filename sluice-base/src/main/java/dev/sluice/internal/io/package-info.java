/** Bytes, files, threads and JSON: the plumbing under everything else. */
@NullMarked
package dev.sluice.internal.io;

import org.jspecify.annotations.NullMarked;
