/** What every part of Sluice shares: the memory budget, errors and progress. */
@NullMarked
package dev.sluice;

import org.jspecify.annotations.NullMarked;
