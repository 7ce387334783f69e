package dev.sluice.internal.formats.events;

/** A line of a file or a record of a topic, as it came. It holds one event or several. */
public interface Message {
  /** Stands for a key or a value that is absent. */
  @SuppressWarnings("MutablePublicArray") // It is empty.
  byte[] NONE = new byte[0];

  default byte[] key() {
    return NONE;
  }

  /** The array in which its value lies. That may change once its reader has gone past it. */
  byte[] data();

  default int start() {
    return 0;
  }

  default int length() {
    return data().length;
  }

  /** The value, in an array that lasts. */
  default byte[] value() {
    return data();
  }

  /** Where a person finds it. */
  String place();
}
