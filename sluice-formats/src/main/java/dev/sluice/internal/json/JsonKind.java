package dev.sluice.internal.json;

/** What a JSON value other than null is, for guessing the type that holds it. */
public enum JsonKind {
  BOOLEAN,
  NUMBER,
  STRING,
  /** A string that a writer puts where a number is not finite. */
  NOT_FINITE,
  LIST,
  OBJECT;

  /** Objects with more names than this between them are taken for maps. */
  public static final int MOST_FIELDS = 500;

  /** Of a checked string, given with its quotes. */
  public static JsonKind ofString(byte[] text, int from, int to) {
    return JsonText.isNotFinite(text, from, to) ? NOT_FINITE : STRING;
  }
}
