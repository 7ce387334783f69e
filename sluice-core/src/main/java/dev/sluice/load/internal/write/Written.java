package dev.sluice.load.internal.write;

import dev.sluice.internal.row.Checksum;
import dev.sluice.lake.internal.AddedFiles;

/**
 * What the write stage leaves.
 *
 * @param dropped the rows that were skipped; their sum is 0 if the checksum is off
 */
public record Written(AddedFiles files, Checksum dropped) {}
