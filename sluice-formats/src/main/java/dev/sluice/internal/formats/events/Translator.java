package dev.sluice.internal.formats.events;

/** Turns the events of one message into Debezium's JSON, one after another. For one thread. */
interface Translator {
  /** Writes the next event. One that is bad does not keep those after it from being read. */
  void next(Translation out);

  /** Whether another event follows. Every message has at least one. */
  boolean hasNext();
}
