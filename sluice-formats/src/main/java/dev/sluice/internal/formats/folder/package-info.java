/** Folders and archives: which of their files are data. */
@NullMarked
package dev.sluice.internal.formats.folder;

import org.jspecify.annotations.NullMarked;
