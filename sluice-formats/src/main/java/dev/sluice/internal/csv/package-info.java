/** Text files, whatever their compression and encoding, and the CSV in them, read as bytes. */
@NullMarked
package dev.sluice.internal.csv;

import org.jspecify.annotations.NullMarked;
