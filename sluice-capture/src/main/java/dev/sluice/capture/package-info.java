/** Sources of changes that run on servers: Kafka, PostgreSQL and MySQL. */
@NullMarked
package dev.sluice.capture;

import org.jspecify.annotations.NullMarked;
