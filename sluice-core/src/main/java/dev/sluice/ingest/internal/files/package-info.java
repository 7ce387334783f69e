/** Files, folders and streams as sources of events. */
@NullMarked
package dev.sluice.ingest.internal.files;

import org.jspecify.annotations.NullMarked;
