package dev.sluice.internal.formats.events;

import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import java.util.ArrayList;
import java.util.List;

/** Turns the events of one message into Debezium's JSON, one after another. For one thread. */
interface Translator {
  /** Writes the next event. One that is bad does not keep those after it from being read. */
  void next(Translation out);

  /** Whether another event follows. Every message has at least one. */
  boolean hasNext();

  /** The strings in a member that holds an array. None if it holds anything else. */
  static List<String> strings(JsonObject object, int member) {
    List<String> strings = new ArrayList<>();
    byte[] text = object.text();
    if (object.kind(member) == '[') {
      JsonText.allElements(
          text,
          object.start(member),
          (from, to) -> text[from] != '"' || strings.add(JsonText.string(text, from, to)));
    }
    return strings;
  }
}
