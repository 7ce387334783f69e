package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The {@code columns} header: the input's fields, and the columns computed from them. */
final class ColumnMapping {
  /** Computes a column's text from a row's fields. */
  interface Expression {
    @Nullable String of(Map<String, String> fields);
  }

  final List<String> fields = new ArrayList<>();
  private final Map<String, String> spellings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, Expression> computed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  ColumnMapping(TableDefinition table, LoadOptions options, Casts casts) {
    String header = options.header("columns", "");
    if (header.isEmpty()) {
      table.columns().forEach(column -> addField(column.name()));
      for (String hidden : options.header("hidden_columns", "").split(",", -1)) {
        if (!hidden.isBlank()) {
          addField(hidden.trim());
        }
      }
      return;
    }
    Tokens tokens = new Tokens(header);
    do {
      String name = tokens.name();
      if (name.contains("`")) {
        // Nothing shows that Doris reads a doubled backtick here, so no client may rely on it.
        throw new DorisException("Cannot parse the columns header near " + name);
      } else if (tokens.accept("=")) {
        computed.put(name, expression(tokens, casts));
      } else if (name.contains(".") && casts.settings().release.losesDottedNames()) {
        addField("`" + name + "`");
      } else {
        addField(name);
      }
    } while (tokens.accept(","));
    tokens.end();
  }

  /** The input field that fills this column, in the spelling that JSON keys must match. */
  @Nullable String field(String column) {
    return spellings.get(column);
  }

  @Nullable Expression computed(String column) {
    return computed.get(column);
  }

  boolean fills(String column) {
    return spellings.containsKey(column) || computed.containsKey(column);
  }

  /** Parses an earlier field, a literal, NULL, or a CAST of one of these. */
  Expression expression(Tokens tokens, Casts casts) {
    if (tokens.accept("NULL")) {
      return row -> null;
    } else if (tokens.atLiteral()) {
      String literal = tokens.literal();
      return row -> literal;
    } else if (tokens.accept("CAST", "(")) {
      Expression inner = expression(tokens, casts);
      tokens.expect("AS");
      Type type = TypeParser.parse(tokens);
      tokens.expect(")");
      return row -> Rendering.text(casts.cast(inner.of(row), type), type);
    }
    String name = tokens.name();
    String field = field(name);
    if (tokens.at("(")) {
      throw DorisException.notModelled("function " + name + " in a load");
    } else if (field == null) {
      throw new DorisException("Unknown column '" + name + "' in a load expression");
    }
    return row -> row.get(field);
  }

  private void addField(String name) {
    if (spellings.put(name, name) != null) {
      throw new DorisException("Duplicate column: " + name);
    }
    fields.add(name);
  }
}
