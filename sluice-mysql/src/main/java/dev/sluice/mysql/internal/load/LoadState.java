package dev.sluice.mysql.internal.load;

import dev.sluice.internal.formats.definition.DefinedRules;
import dev.sluice.internal.row.Checksum;
import java.time.ZonedDateTime;

/**
 * How far a load into a database has got. It commits with each batch.
 *
 * @param request a digest of the options, the table's columns and keys, and the input
 * @param created when the server says that the table was
 * @param firstNumber with {@code now}, what the load gave rows that lack a value, so that it gives
 *     the same again
 * @param lastRow the id of the last input row that has been dealt with
 * @param expected of the whole table
 */
record LoadState(
    int format,
    String request,
    String created,
    long firstNumber,
    String now,
    long lastRow,
    long stored,
    long dropped,
    long displaced,
    long recorded,
    Checksum expected,
    boolean done) {
  static final int FORMAT = 1;

  static LoadState start(
      String request, String created, DefinedRules.Terms terms, long recorded, Checksum before) {
    return new LoadState(
        FORMAT,
        request,
        created,
        terms.firstNumber(),
        terms.now().toString(),
        0,
        0,
        0,
        0,
        recorded,
        before,
        false);
  }

  DefinedRules.Terms terms() {
    return new DefinedRules.Terms(firstNumber, ZonedDateTime.parse(now), true);
  }

  LoadState after(long row, long moreStored, long moreDropped, long moreDisplaced, long sumChange) {
    return new LoadState(
        FORMAT,
        request,
        created,
        firstNumber,
        now,
        row,
        stored + moreStored,
        dropped + moreDropped,
        displaced + moreDisplaced,
        recorded,
        expected.plus(new Checksum(moreStored - moreDisplaced, sumChange)),
        false);
  }

  LoadState finished() {
    return new LoadState(
        FORMAT,
        request,
        created,
        firstNumber,
        now,
        lastRow,
        stored,
        dropped,
        displaced,
        recorded,
        expected,
        true);
  }
}
