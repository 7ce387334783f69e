package dev.sluice;

import static dev.sluice.OptionNames.FLAGS;
import static dev.sluice.OptionNames.FLINK_BUILDER;
import static dev.sluice.OptionNames.FLINK_SQL;
import static dev.sluice.OptionNames.JAVA;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OptionNamesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          Raise --max-columns.                  | Raise maxColumns().
          Say --header off if it is a row.      | Say header(false) if it is a row.
          Say --skip-lines 2, or --quote none.  | Say skipLines(2), or noQuote().
          Run with --resnapshot shop.orders.    | Run with resnapshot(shop.orders).
          Say --dialect mysql or --quote '"'.   | Say dialect(MYSQL) or quote('"').
          Name the file's --encoding (--trim).  | Name the file's encoding() (trim()).
          --to has no host. --threads is 0.     | The target's address has no host. The number of threads is 0.
          /in/a.csv, line 2: "x". Add --force.  | /in/a.csv, line 2: "x". Add force().
          """)
  void javaHasMethods(String written, String shown) {
    assertThat(JAVA.respell(written)).isEqualTo(shown);
    assertThat(FLAGS.respell(written)).isEqualTo(written);
  }

  @Test
  void flinkHasItsOwnNamesAndSaysWhatItLacks() {
    String written = "Run with --schema-changes evolve, or --dead-letter db.t.";
    String rest = ", or --dead-letter db.t. (The Flink sink has no --dead-letter.)";
    assertThat(FLINK_BUILDER.respell(written)).isEqualTo("Run with schemaChanges(EVOLVE)" + rest);
    assertThat(FLINK_SQL.respell(written))
        .isEqualTo("Run with 'sluice.schema-changes' = 'evolve'" + rest);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "The value \"--key\" does not fit.",
        "The value \"a\" --key \"b\" does not fit.",
        "The row with id=\"a --key b\" does not fit.",
        "Duplicate entry 'a --key b' for the index.",
        "The column --key does not fit.",
        "The table `a --key b` is gone.",
        "--key, line 3: it does not fit.",
        "my --key file.csv, line 3: it does not fit.",
        "--key.csv is empty.",
        "/in/--key is empty.",
        "/in/my old --key files/a.csv is empty.",
        "Run: sluice maintain a.b --keep-conflicts 5s.",
        "Dump it with --hex-blob."
      })
  void otherTextStaysAsItIs(String text) {
    assertThat(JAVA.respell(text + " Raise --max-row-size."))
        .isEqualTo(text + " Raise maxRowSize().");
  }

  @Test
  void aSuppressedErrorIsRenamedTooThoughTheFirstIsItsCause() {
    SluiceException first = new SluiceException(ErrorCode.BAD_ROW, "Check --key.");
    first.addSuppressed(new SluiceException(ErrorCode.BAD_ROW, "Raise --max-columns.", first));
    SluiceException renamed = first.withNames(FLAGS);

    assertThat(renamed.getSuppressed()[0]).hasMessage("Raise --max-columns.");
    assertThat(renamed.getSuppressed()[0].getCause()).isSameAs(renamed);
  }

  @Test
  void anErrorKeepsAllElseUnderOtherNames() {
    IOException cause = new IOException("Gone");
    SluiceException error = new SluiceException(ErrorCode.BAD_ROW, "Check --key.", cause);
    error.addSuppressed(new IOException("Later"));
    SluiceException renamed = error.withNames(FLINK_SQL);

    assertThat(error).hasMessage("Check key().");
    assertThat(renamed).hasMessage("Check PRIMARY KEY.");
    assertThat(renamed.withNames(FLAGS)).hasMessage("Check --key.");
    assertThat(renamed.code()).isEqualTo(ErrorCode.BAD_ROW);
    assertThat(renamed.getCause()).isSameAs(cause);
    assertThat(renamed.getStackTrace()).isEqualTo(error.getStackTrace());
    assertThat(renamed.getSuppressed()).isEqualTo(error.getSuppressed());
  }
}
