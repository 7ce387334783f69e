/**
 * Decodes messages into change events, on any thread. Every format is read as Debezium's JSON, or
 * translated into it. What depends on earlier events is left to whoever applies them.
 */
@NullMarked
package dev.sluice.internal.formats.events;

import org.jspecify.annotations.NullMarked;
