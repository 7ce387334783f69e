/** Reads topics of Debezium's JSON, with the offsets kept in the lake. */
@NullMarked
package dev.sluice.capture.internal.kafka;

import org.jspecify.annotations.NullMarked;
