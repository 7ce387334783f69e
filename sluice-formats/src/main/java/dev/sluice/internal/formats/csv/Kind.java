package dev.sluice.internal.formats.csv;

import org.apache.iceberg.types.Type;

/** What a column holds, as far as that decides how its text is read. */
enum Kind {
  /** The values decide. */
  GUESSED,
  /** The values decide, but one that is no date is a bad row, since it could have no partition. */
  GUESSED_TIME,
  NUMBER,
  DATE,
  TEXT,
  OTHER;

  static Kind of(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, DECIMAL, FLOAT, DOUBLE -> NUMBER;
      case DATE, TIMESTAMP, TIMESTAMP_NANO -> DATE;
      case STRING -> TEXT;
      default -> OTHER;
    };
  }

  boolean isGuessed() {
    return this == GUESSED || this == GUESSED_TIME;
  }
}
