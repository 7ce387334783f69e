package dev.sluice.doris.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.connector.Json;
import dev.sluice.deliver.Notes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One load of a window, as the journal has it from before its first byte. It is a run of a chunk's
 * rows, so that sending it again gives the same rows whatever their length as text.
 *
 * @param firstRow for the operator to look for
 * @param witness a label that had finished before this one could
 */
record Piece(String label, long rows, String firstRow, @Nullable String witness, State state) {
  private static final String NOTE = "load/";

  enum State {
    /** It may or may not have committed. */
    SENT,
    LOADED,
    /** Doris committed it, and reported other rows than were sent. */
    MISREPORTED
  }

  static Optional<Piece> find(Notes notes, String label) throws IOException {
    Optional<String> json = notes.get(NOTE + label);
    return json.isEmpty() ? Optional.empty() : Optional.of(read(json.get()));
  }

  static List<Piece> all(Notes notes) throws IOException {
    List<Piece> pieces = new ArrayList<>();
    for (String json : notes.startingWith(NOTE).values()) {
      pieces.add(read(json));
    }
    return pieces;
  }

  private static Piece read(String json) throws IOException {
    return Json.read(json.getBytes(UTF_8), Piece.class);
  }

  static boolean any(Notes notes) throws IOException {
    return !notes.startingWith(NOTE).isEmpty();
  }

  Piece in(State newState) {
    return new Piece(label, rows, firstRow, witness, newState);
  }

  Piece after(String newWitness) {
    return new Piece(label, rows, firstRow, newWitness, state);
  }

  Piece save(Notes notes) throws IOException {
    notes.put(NOTE + label, Json.text(this));
    return this;
  }
}
