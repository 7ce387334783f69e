package dev.sluice.testkit.doris;

import java.util.List;
import java.util.Map;

/** Splits a body into rows of text. */
interface BodyFormat {
  /** A row that has been found but not yet checked. */
  interface Line {
    /** The text of each field by name. A NULL maps to null; a missing field has no entry. */
    Map<String, String> fields(List<String> names) throws BadRow;
  }

  List<Line> lines(byte[] body);
}
