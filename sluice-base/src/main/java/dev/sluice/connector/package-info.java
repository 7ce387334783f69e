/** What sources and sinks need beside rows: deadlines, stored state, addresses and errors. */
@NullMarked
package dev.sluice.connector;

import org.jspecify.annotations.NullMarked;
