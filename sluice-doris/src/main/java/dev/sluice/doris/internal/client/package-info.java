/** Talks to the frontends and backends of a Doris cluster. */
@NullMarked
package dev.sluice.doris.internal.client;

import org.jspecify.annotations.NullMarked;
