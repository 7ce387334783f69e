/** What the sources share. */
@NullMarked
package dev.sluice.capture.internal;

import org.jspecify.annotations.NullMarked;
