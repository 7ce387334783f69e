package dev.sluice.internal.formats.events;

import dev.sluice.ByteSize;
import dev.sluice.internal.json.JsonLimits;
import org.jspecify.annotations.Nullable;

/**
 * How messages are decoded.
 *
 * @param only the one envelope that the messages have, or null if each shows its own
 * @param flattened whether a message with no envelope is a row, even if nothing in it says so
 */
public record EventSettings(
    @Nullable Envelope only,
    boolean flattened,
    JsonLimits limits,
    ByteSize maxRowSize,
    @Nullable AvroSchemas registry) {}
