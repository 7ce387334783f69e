package dev.sluice.internal.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.connector.Json;
import dev.sluice.load.CsvOptions;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a table's earlier files wrote their values, which settles what a later file leaves open. The
 * table keeps it in its property {@value #PROPERTY}.
 *
 * @param namedNulls what {@code --null} said last, if it was ever given
 * @param foundNulls the words that stood for NULL among numbers or dates
 * @param keptAsText the usual words for NULL that were stored as text
 * @param marks each way in which a file wrote numbers
 * @param dateOrders each order in which a file wrote dates
 */
public record Conventions(
    int format,
    @Nullable List<String> namedNulls,
    List<String> foundNulls,
    List<String> keptAsText,
    List<Mark> marks,
    List<CsvOptions.DateOrder> dateOrders) {
  public static final String PROPERTY = "sluice.csv-conventions";
  public static final int FORMAT = 1;
  public static final Conventions NONE =
      new Conventions(FORMAT, null, List.of(), List.of(), List.of(), List.of());

  /** How numbers are written. */
  public enum Mark {
    /** With a decimal point, and no commas. */
    PLAIN,
    /** With a decimal point, and commas between thousands. */
    POINT,
    COMMA,
    /** It is not known, so a number that could mean two things cannot be read yet. */
    UNKNOWN
  }

  public static Conventions of(Map<String, String> tableProperties) throws IOException {
    String stored = tableProperties.get(PROPERTY);
    return stored == null
        ? NONE
        : Json.readVersioned(
            stored.getBytes(UTF_8), Conventions.class, FORMAT, "The table property " + PROPERTY);
  }

  /** The properties by which a table remembers this. */
  public Map<String, String> properties() {
    return equals(NONE) ? Map.of() : Map.of(PROPERTY, Json.text(this));
  }
}
