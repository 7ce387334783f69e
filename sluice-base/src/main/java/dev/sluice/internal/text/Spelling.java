package dev.sluice.internal.text;

/** Which ways of writing a value a parser takes. */
public enum Spelling {
  /** The user chose the type, so {@code +1}, {@code 01} and {@code 1e0} all mean one. */
  ANY,

  /** Sluice guessed the type, so anything that might be a code, such as {@code 007}, is refused. */
  PLAIN,

  /** As {@link #PLAIN}, in a key: a decimal has all its places, lest 1.1 and 1.10 become one. */
  KEY
}
