/** How the columns of a delivery target follow field ids. */
@NullMarked
package dev.sluice.internal.columns;

import org.jspecify.annotations.NullMarked;
