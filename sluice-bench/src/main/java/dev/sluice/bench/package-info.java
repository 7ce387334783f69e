/** Benchmarks: Sluice and its peers, run in turn on the same input. No API. */
@NullMarked
package dev.sluice.bench;

import org.jspecify.annotations.NullMarked;
