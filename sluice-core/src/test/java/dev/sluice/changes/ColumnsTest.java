package dev.sluice.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.testkit.lake.PlacedRow;
import dev.sluice.testkit.lake.RandomValues;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdatePartitionSpec;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every value comes out as it went in, under the table's current columns. */
class ColumnsTest {
  @TempDir Path spill;

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void everyFlatTypeIsReadExactly(FileFormat format) throws IOException {
    List<NestedField> columns = new ArrayList<>();
    RandomValues.TYPES.forEach(
        type -> columns.add(NestedField.optional(columns.size() + 1, "c" + columns.size(), type)));
    ScratchTable table = new ScratchTable(spill, 3, new Schema(columns));
    table.format = format;
    Random random = new Random(1);
    List<Record> rows = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      rows.add(
          table.row(
              RandomValues.TYPES.stream()
                  .map(type -> random.nextInt(8) == 0 ? null : RandomValues.next(type, random))
                  .toArray()));
    }
    table.append(rows);

    assertThat(table.everything()).isEqualTo(added(TableRows.current(table.table)));
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void nestedValuesKeepNullsAndEmptinessApart(FileFormat format) throws IOException {
    Types.StructType point =
        Types.StructType.of(
            NestedField.optional(5, "x", Types.DecimalType.of(20, 2)),
            NestedField.optional(6, "on", Types.DateType.get()));
    ScratchTable table =
        new ScratchTable(
            spill,
            2,
            new Schema(
                NestedField.required(1, "id", Types.LongType.get()),
                NestedField.optional(2, "points", Types.ListType.ofOptional(4, point)),
                NestedField.optional(
                    3,
                    "tags",
                    Types.MapType.ofOptional(
                        7, 8, Types.StringType.get(), Types.StringType.get()))));
    table.format = format;
    Record blank = GenericRecord.create(point);
    Record full = blank.copy("x", new BigDecimal("-1.50"), "on", LocalDate.of(1969, 12, 31));
    List<Record> rows =
        List.of(
            table.row(1L),
            table.row(2L, List.of(), Map.of()),
            table.row(3L, Arrays.asList(null, blank, full), Collections.singletonMap("", null)),
            table.row(4L, List.of(full), Map.of("long", "x".repeat(300))));
    table.append(rows);

    assertThat(table.everything()).isEqualTo(added(rows));
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void aWidenedRowEqualsItsCarriedOverCopy(FileFormat format) throws IOException {
    ScratchTable table =
        new ScratchTable(
            spill,
            2,
            new Schema(
                NestedField.required(1, "id", Types.IntegerType.get()),
                NestedField.optional(2, "rate", Types.FloatType.get()),
                NestedField.optional(3, "price", Types.DecimalType.of(5, 2)),
                NestedField.optional(4, "total", Types.DecimalType.of(5, 2))));
    table.format = format;
    BigDecimal price = new BigDecimal("-1.25");
    long before = table.append(table.row(-1, 0.1f, price, price), table.row(2));
    DataFile old = table.find(2).get(0).file();
    table
        .table
        .updateSchema()
        .updateColumn("id", Types.LongType.get())
        .updateColumn("rate", Types.DoubleType.get())
        .updateColumn("price", Types.DecimalType.of(12, 2))
        .updateColumn("total", Types.DecimalType.of(30, 2))
        .commit();
    Record wide = table.row(-1L, (double) 0.1f, price, price);

    assertThat(table.everything()).containsExactly("+" + ScratchTable.text(wide), "+2");
    table.format = FileFormat.PARQUET;
    assertThat(table.changes(before, table.overwrite(old, List.of(wide)))).containsExactly("-2");
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void columnsAreFollowedByIdAndNotByName(FileFormat format) throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.format = format;
    orders.append(orders.row(1L, "north", 7));
    orders.table.updateSchema().deleteColumn("region").commit();
    orders.table.updateSchema().renameColumn("amount", "region").moveFirst("amount").commit();
    orders.table.updateSchema().addColumn("amount", Types.IntegerType.get()).commit();

    assertThat(orders.everything()).containsExactly("+7 1");
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void aColumnThatAFileLacksTakesItsInitialDefault(FileFormat format) throws IOException {
    ScratchTable orders = new ScratchTable(spill, 3);
    orders.format = format;
    orders.append(orders.row(1L));
    orders
        .table
        .updateSchema()
        .addColumn("state", Types.StringType.get(), Expressions.lit("open"))
        .addColumn("due", Types.DateType.get(), Expressions.lit("2024-02-29"))
        .commit();
    orders.format = FileFormat.PARQUET;
    orders.append(orders.row(2L));

    assertThat(orders.everything()).containsExactlyInAnyOrder("+1 open 2024-02-29", "+2");
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "AVRO", "ORC"})
  void aColumnThatAFileLacksTakesItsIdentityPartitionValue(FileFormat format) throws IOException {
    List<Type> types =
        RandomValues.TYPES.stream()
            .filter(type -> !(type instanceof Types.TimestampNanoType))
            .toList();
    Schema stored = ScratchTable.ORDERS.select("id");
    ScratchTable table = new ScratchTable(spill, 2, stored);
    table.format = format;
    DataFile bare = table.files.data(List.of(table.row(1L))).get(0);
    UpdateSchema columns = table.table.updateSchema();
    IntStream.range(0, types.size()).forEach(i -> columns.addColumn("c" + i, types.get(i)));
    columns.commit();
    UpdatePartitionSpec spec = table.table.updateSpec();
    IntStream.range(0, types.size()).forEach(i -> spec.addField("c" + i));
    spec.commit();
    Random random = new Random(2);
    Record row = table.row(1L);
    IntStream.range(0, types.size())
        .forEach(i -> row.set(i + 1, RandomValues.next(types.get(i), random)));
    PartitionKey partition = new PartitionKey(table.table.spec(), table.table.schema());
    partition.partition(new InternalRecordWrapper(table.table.schema().asStruct()).wrap(row));
    table
        .table
        .newAppend()
        .appendFile(
            DataFiles.builder(table.table.spec())
                .withInputFile(table.table.io().newInputFile(bare))
                .withRecordCount(1)
                .withPartition(partition)
                .build())
        .commit();

    assertThat(table.everything()).isEqualTo(added(List.of(row)));
  }

  @Test
  void aFileWithoutFieldIdsIsReadByTheNameMapping(@TempDir Path directory) throws IOException {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders
        .table
        .updateProperties()
        .set(
            TableProperties.DEFAULT_NAME_MAPPING,
            NameMappingParser.toJson(MappingUtil.create(orders.table.schema())))
        .commit();
    long before = importParquet(orders, directory);
    orders.table.updateSchema().renameColumn("amount", "total").commit();
    DataFile imported = TableRows.files(orders.table).get(0).file();

    assertThat(orders.everything()).containsExactly("+1 10", "+2 20");
    assertThat(
            orders.changes(
                before, orders.mergeOnRead(List.of(new PlacedRow(imported, 1, orders.row())))))
        .containsExactly("-2");
  }

  private static long importParquet(ScratchTable orders, Path directory) throws IOException {
    MessageType type =
        MessageTypeParser.parseMessageType(
            "message m { optional int32 amount; required int64 id; }");
    Path local = directory.resolve("imported.parquet");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(local)).withType(type).build()) {
      writer.write(new SimpleGroup(type).append("amount", 10).append("id", 1L));
      writer.write(new SimpleGroup(type).append("amount", 20).append("id", 2L));
    }
    OutputFile file =
        orders.table.io().newOutputFile(orders.table.location() + "/imported.parquet");
    try (OutputStream out = file.create()) {
      Files.copy(local, out);
    }
    orders
        .table
        .newAppend()
        .appendFile(
            DataFiles.builder(orders.table.spec())
                .withInputFile(file.toInputFile())
                .withRecordCount(2)
                .build())
        .commit();
    return orders.head();
  }

  @Test
  void aKeyMustNameColumnsThatCanBeCompared() {
    ScratchTable orders = new ScratchTable(spill, 2);
    orders.table.updateSchema().addColumn("rate", Types.DoubleType.get()).commit();
    long only = orders.append(orders.row(1L));

    assertThatThrownBy(() -> orders.window(only, only, "nope"))
        .hasMessageContaining("id, region, amount, rate");
    assertThatThrownBy(() -> orders.window(only, only, "rate"))
        .hasMessageContaining("cannot be part of a key");
    assertThat(spill).isEmptyDirectory();
  }

  private static List<String> added(List<Record> rows) {
    return rows.stream().map(row -> "+" + ScratchTable.text(row)).toList();
  }
}
