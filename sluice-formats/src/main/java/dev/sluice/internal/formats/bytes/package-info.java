/** What lies between stored bytes and a format: compression and encodings. */
@NullMarked
package dev.sluice.internal.formats.bytes;

import org.jspecify.annotations.NullMarked;
