package dev.sluice.mysql.internal.load;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.mysql.Collation;
import dev.sluice.mysql.internal.MySqlConnection;
import dev.sluice.mysql.internal.SqlText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Asks the server what its collations make of texts: two are equal just when their weights are. */
final class Weights {
  private static final int MOST_PER_QUERY = 500;
  private static final int MOST_CHARACTERS = 128 << 10;

  private final MySqlConnection connection;

  /**
   * The weight of a space, for the collations that ignore those at the end. Empty for the others,
   * and where the server drops them itself.
   */
  private final Map<Collation, byte[]> padding = new HashMap<>();

  Weights(MySqlConnection connection) {
    this.connection = connection;
  }

  List<byte[]> of(Collation collation, List<String> texts) throws IOException {
    byte[] space = padding(collation);
    List<byte[]> weights =
        ask(
            collation,
            space.length == 0
                ? texts
                : texts.stream().map(text -> text.replaceFirst("(?<! ) ++\\z", "")).toList());
    // Other characters may weigh as a space does.
    weights.replaceAll(
        weight -> {
          int end = weight.length;
          while (space.length > 0
              && end >= space.length
              && Arrays.equals(weight, end - space.length, end, space, 0, space.length)) {
            end -= space.length;
          }
          return Arrays.copyOf(weight, end);
        });
    return weights;
  }

  private byte[] padding(Collation collation) throws IOException {
    byte[] known = padding.get(collation);
    if (known == null) {
      boolean pads =
          connection
              .query(
                  "SELECT %s = %s".formatted(collated("a", collation), collated("a ", collation)))
              .get(0)
              .get(0)
              .equals("1");
      known = pads ? ask(collation, List.of(" ")).get(0) : new byte[0];
      padding.put(collation, known);
    }
    return known;
  }

  private List<byte[]> ask(Collation collation, List<String> texts) throws IOException {
    List<byte[]> weights = new ArrayList<>();
    while (weights.size() < texts.size()) {
      StringJoiner query = new StringJoiner(",", "SELECT ", "");
      int first = weights.size();
      int end = first;
      for (;
          end < texts.size() && end - first < MOST_PER_QUERY && query.length() < MOST_CHARACTERS;
          end++) {
        query.add("WEIGHT_STRING(" + collated(texts.get(end), collation) + ") w");
      }
      int count = end - first;
      connection.forEach(
          query.toString(),
          row -> {
            for (int column = 1; column <= count; column++) {
              weights.add(requireNonNull(row.getBytes(column), "the weight of a key"));
            }
          });
    }
    return weights;
  }

  private static String collated(String text, Collation collation) {
    return "CONVERT(%s USING %s) COLLATE %s"
        .formatted(
            SqlText.string(text),
            SqlText.name(collation.charset()),
            SqlText.name(collation.name()));
  }
}
