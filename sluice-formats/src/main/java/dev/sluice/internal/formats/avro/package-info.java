/** Avro container files as input to a load. */
@NullMarked
package dev.sluice.internal.formats.avro;

import org.jspecify.annotations.NullMarked;
