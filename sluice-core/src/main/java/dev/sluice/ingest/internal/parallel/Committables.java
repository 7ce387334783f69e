package dev.sluice.ingest.internal.parallel;

import dev.sluice.connector.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Joins each round with the notes of where its keys and deletes are. */
public final class Committables {
  private final List<Messages.Round> rounds = new ArrayList<>();
  private final Map<Long, List<Messages.Spilled>> spills = new HashMap<>();

  public void accept(Entry entry) throws IOException {
    if (entry.kind() == Entry.Kind.ROUND) {
      rounds.add(entry.note(Messages.Round.class));
    } else {
      Messages.Spilled stretch = entry.note(Messages.Spilled.class);
      spills.computeIfAbsent(stretch.round(), round -> new ArrayList<>()).add(stretch);
    }
  }

  /** Call at a barrier, by which every round is whole. */
  public List<byte[]> take() {
    List<byte[]> all =
        rounds.stream()
            .map(
                round ->
                    Json.write(
                        new Messages.Committable(
                            Messages.Committable.FORMAT,
                            round,
                            spills.getOrDefault(round.number(), List.of()))))
            .toList();
    rounds.clear();
    spills.clear();
    return all;
  }
}
