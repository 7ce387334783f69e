package dev.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.lake.internal.LocalFileIO;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Loads into tables that other engines made or changed. */
class ExistingTablesTest extends LakeTest {
  private static final Schema SCHEMA =
      new Schema(
          List.of(
              NestedField.required(1, "id", Types.IntegerType.get()),
              NestedField.optional(2, "v", Types.StringType.get())),
          Set.of(1));

  private static Record record(int id, String value) {
    return GenericRecord.create(SCHEMA).copy("id", id, "v", value);
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void identifierFieldsAreTheKeyAndOldDuplicatesStayUntilTouched(FileFormat format)
      throws IOException {
    lake.catalog().createTable(TABLE, SCHEMA);
    table()
        .newAppend()
        .appendFile(
            foreignFile(
                format,
                null,
                List.of(
                    record(1, "a"),
                    record(1, "b"),
                    record(2, "c"),
                    record(2, "d"),
                    record(3, "e"))))
        .commit();
    assertThat(load(request(file("a.csv", "id,v", "01,new", "4,new"))).rowsDisplaced())
        .isEqualTo(2);
    assertThat(rows()).containsExactly("1,new", "2,c", "2,d", "3,e", "4,new");
  }

  @Test
  void aRowThatAnEqualityDeleteCoversIsGone() throws IOException {
    lake.catalog().createTable(TABLE, SCHEMA);
    table()
        .newAppend()
        .appendFile(foreignFile(FileFormat.PARQUET, null, List.of(record(1, "a"), record(2, "b"))))
        .commit();
    Schema byValue = SCHEMA.select("v");
    EqualityDeleteWriter<Record> deletes =
        FormatModelRegistry.<Record, Object>equalityDeleteWriteBuilder(
                FileFormat.PARQUET,
                Record.class,
                EncryptedFiles.plainAsEncryptedOutput(
                    table().io().newOutputFile(table().location() + "/eq.parquet")))
            .schema(byValue)
            .spec(table().spec())
            .equalityFieldIds(2)
            .build();
    try (deletes) {
      deletes.write(GenericRecord.create(byValue).copy("v", "a"));
    }
    table().newRowDelta().addDeletes(deletes.toDeleteFile()).commit();
    load(request(file("a.csv", "id,v", "1,new", "2,new")).onDuplicate(OnDuplicate.IGNORE));
    assertThat(rows()).containsExactly("1,new", "2,b");

    table().updateSchema().deleteColumn("v").commit();
    assertThat(list(lake.rows(table())))
        .extracting(LakeTest::text)
        .containsExactlyInAnyOrder("1", "2");
  }

  @Test
  void followsRenamesWideningNewSpecsAndAnUpgradeToVectors() {
    load(
        keyed(file("a.csv", "id,mail,p", "1,x,a", "2,y,a", "3,z,a"))
            .schema("id int")
            .unique(List.of("mail"))
            .partitionBy("p"));
    load(request(file("b.csv", "id,mail,p", "1,w,b")));
    table()
        .updateSchema()
        .renameColumn("mail", "email")
        .updateColumn("id", Types.LongType.get())
        .commit();
    table().updateSpec().removeField("p").addField(Expressions.bucket("id", 2)).commit();
    table().updateProperties().set("format-version", "3").commit();
    table()
        .updateSchema()
        .addColumn("source", Types.StringType.get(), Expressions.lit("csv"))
        .commit();
    load(request(file("c.csv", "id,email", "5000000000,y")));
    assertThat(rows()).containsExactly("1,w,b,csv", "3,z,a,csv", "5000000000,y,NULL,csv");
    assertThat(table().currentSnapshot().summary()).containsEntry("total-delete-files", "1");
  }

  @Test
  void whatTheUserSaysMustAgreeWithTheTable() {
    load(keyed(file("a.csv", "id,v,day", "1,x,2024-01-01")).partitionBy("months(day)"));
    Path next = file("b.csv", "id,v,day", "2,y,2024-01-02");
    assertThat(refused(ErrorCode.TABLE_MISMATCH, request(next).key(List.of("v"))))
        .contains("the table's key is [id]");
    assertThat(refused(ErrorCode.TABLE_MISMATCH, request(next).schema("id int")))
        .contains("the table has id long");
    assertThat(refused(ErrorCode.TABLE_MISMATCH, request(next).partitionBy("day(day)")))
        .contains("the table has month(day)");
    assertThat(refused(ErrorCode.TABLE_MISMATCH, request(next).formatVersion(3)))
        .contains("the table has 2");
    assertThat(refused(ErrorCode.TABLE_MISMATCH, request(file("c.csv", "id,w", "1,2"))))
        .contains("no column \"w\"");
    assertThat(refused(ErrorCode.TABLE_MISMATCH, request(file("d.csv", "v", "1"))))
        .contains("lacks the column \"id\"");
    assertThat(refused(ErrorCode.INVALID_ARGUMENT, request(next).unique(List.of("nope"))))
        .contains("id, v, day");
    assertThat(
            load(keyed(next).schema("id long").partitionBy("month(day)").formatVersion(2))
                .rowsStored())
        .isEqualTo(1);
  }

  @Test
  void refusesTablesThatItCannotWriteCorrectly() {
    Path input = file("a.csv", "id", "1");
    lake.catalog().buildTable(TABLE, SCHEMA).withProperty("format-version", "1").create();
    assertThat(refused(ErrorCode.UNSUPPORTED, request(input))).contains("format 1");
    table()
        .updateProperties()
        .set("format-version", "2")
        .set("sluice.load-rules", "{\"format\":2}")
        .commit();
    assertThat(refused(ErrorCode.NEWER_FORMAT, request(input))).contains("Upgrade Sluice");
    table().updateProperties().remove("sluice.load-rules").commit();
    table()
        .updateSchema()
        .addColumn(
            "place", Types.StructType.of(NestedField.optional(9, "city", Types.StringType.get())))
        .commit();
    table().updateSpec().addField("place.city").commit();
    assertThat(refused(ErrorCode.UNSUPPORTED, request(input)))
        .contains("nested field \"place.city\"");
  }

  @Test
  void mergedManifestsLoseNothingAndLeaveNothing() {
    lake.catalog()
        .buildTable(TABLE, SCHEMA)
        .withProperty(TableProperties.MANIFEST_MIN_MERGE_COUNT, "2")
        .create();
    for (int i = 0; i < 4; i++) {
      load(request(file(i + ".csv", "id,v", "0," + i, (i + 1) + ",x")));
    }
    assertThat(rows()).containsExactly("0,3", "1,x", "2,x", "3,x", "4,x");
    Set<String> listed = new HashSet<>();
    table()
        .snapshots()
        .forEach(
            snapshot ->
                snapshot
                    .allManifests(table().io())
                    .forEach(manifest -> listed.add(manifest.path())));
    assertThat(filesUnder("tables/db"))
        .map(LocalFileIO::location)
        .filteredOn(path -> path.matches(".*-m\\d*\\.avro"))
        .containsExactlyInAnyOrderElementsOf(listed);
  }
}
