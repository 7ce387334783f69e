/** What a table keeps about its loads: which files they took, and which rows they did not keep. */
@NullMarked
package dev.sluice.load.internal.history;

import org.jspecify.annotations.NullMarked;
