/** The second stage of a load: which rows lose to a duplicate, decided from sorted keys alone. */
@NullMarked
package dev.sluice.load.internal.duplicates;

import org.jspecify.annotations.NullMarked;
