package dev.sluice.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.load.CsvOptions;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The change tags of other tools. */
class ChangeColumnsTest extends FileFixture {
  @BeforeEach
  void intoOneTable() {
    options.table(TABLE).key(null, List.of("id"));
  }

  @ParameterizedTest
  @CsvSource({
    "Op, I, U, D",
    "__op, c, u, d",
    "__deleted, false, false, true",
    "__$operation, 2, 4, 1",
    "rowkind, +I, +U, -D"
  })
  void tagsAreRefusedByNameUntilTheyAreApplied(
      String column, String insert, String update, String delete) {
    Path file =
        append(
            "a.csv",
            "id,%1$s,v\n5,%2$s,a\n6,%2$s,b\n6,%3$s,c\n5,%4$s,\n"
                .formatted(column, insert, update, delete));
    options.deadLetter(TableIdentifier.of("db", "bad"));

    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(file)))
        .contains("a.csv, line 2", "--change-column " + column);
    assertThat(lake.find(TABLE)).isEmpty();
    format.changeColumn(column);
    ingest(file);
    assertThat(columns()).containsExactly("id long", "v string");
    assertThat(rows()).containsExactly("6,c");
  }

  @Test
  void aMarkThatOnlyTheDeleteCarriesIsNoticed() {
    Path file = append("a.jsonl", json("{'id':5}\n{'id':6}\n{'id':5,'__deleted':true}\n"));
    format.kind(EventFormat.Kind.JSONL);

    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(file))).contains("line 3", "__deleted");
    format.changeColumn("__deleted");
    ingest(file);
    assertThat(rows()).containsExactly("6");
  }

  @Test
  void withNoHeaderTheOtherFieldsAreTheTablesColumns() {
    ingest(append("first.csv", "id,v\n5,a\n6,b\n"));
    format.csv(CsvOptions.builder().header(false).build()).changeColumn("column_1");

    ingest(append("changes.csv", "D,5,a\nU,6,c\nI,7,d\n"));

    assertThat(rows()).containsExactly("6,c", "7,d");
  }

  @Test
  void changesFollowAFullExportThatHasNoTags() {
    ingest(append("full.csv", "id,v\n5,a\n6,b\n"));
    format.changeColumn("Op");

    ingest(append("changes.csv", "Op,id,v\nD,5,a\n"));

    assertThat(rows()).containsExactly("6,b");
  }

  @Test
  void aDeclaredColumnIsData() {
    options.schema(null, "op string");

    ingest(append("a.csv", "id,op\n5,D\n"));

    assertThat(rows()).containsExactly("5,D");
  }

  @ParameterizedTest
  @ValueSource(strings = {"id,kind\n1,D\n", "{\"id\":1,\"operation\":\"D\"}\n"})
  void aMistypedNameDoesNotMakeRowsOfDeletes(String text) {
    options.table(TABLE);
    format.changeColumn("Opp");
    assertThat(stops(ErrorCode.BAD_INPUT, () -> ingest(append("changes", text))))
        .contains("--change-column");
    assertThat(lake.find(TABLE)).isEmpty();
  }
}
