package dev.sluice.internal.formats.events;

/** A line of a file or a record of a topic, as it came. It holds one event or several. */
public interface Message {
  /** Stands for a key or a value that is absent. */
  @SuppressWarnings("MutablePublicArray") // It is empty.
  byte[] NONE = new byte[0];

  default byte[] key() {
    return NONE;
  }

  byte[] value();

  /** Where a person finds it. */
  String place();
}
