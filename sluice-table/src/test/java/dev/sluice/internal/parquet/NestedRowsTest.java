package dev.sluice.internal.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.internal.row.PositionedRows;
import dev.sluice.internal.text.ValueJson;
import dev.sluice.lake.internal.LocalFileIO;
import dev.sluice.testkit.lake.RandomValues;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lists, maps and structs come out of Sluice's own reader as they do out of Iceberg's. */
class NestedRowsTest {
  private static final int ROWS = 2500;

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
  void anyRowsOfAnyShapeAlsoAfterItsStructsHaveChanged(int seed) throws IOException {
    Random random = new Random(seed);
    AtomicInteger ids = new AtomicInteger();
    Schema written =
        new Schema(
            IntStream.range(0, 4)
                .mapToObj(
                    at ->
                        NestedField.optional(
                            ids.incrementAndGet(),
                            "c" + at,
                            freshIds(RandomValues.nestedType(at, random), ids)))
                .toList());
    InputFile file = write(written, random);
    ids.set(1000);
    Schema changed = new Schema(((Types.StructType) changed(written.asStruct(), ids)).fields());
    BitSet few = new BitSet();
    random.ints(40, 0, ROWS).forEach(few::set);

    for (Schema schema : List.of(written, changed)) {
      List<String> expected = byIceberg(file, schema);
      assertThat(bySluice(file, schema, PositionedRows.ALL)).isEqualTo(expected);
      assertThat(bySluice(file, schema, PositionedRows.among(few)))
          .isEqualTo(few.stream().mapToObj(expected::get).toList());
    }
  }

  private static Type freshIds(Type type, AtomicInteger ids) {
    return TypeUtil.assignFreshIds(type, ids::incrementAndGet);
  }

  /** Each struct gains a field at its start, loses its second, and has the others in reverse. */
  private static Type changed(Type type, AtomicInteger ids) {
    if (type.isStructType()) {
      List<NestedField> fields = new ArrayList<>();
      for (NestedField field : type.asStructType().fields()) {
        if (!field.name().equals("f1")) {
          fields.add(0, NestedField.from(field).ofType(changed(field.type(), ids)).build());
        }
      }
      fields.add(0, NestedField.optional(ids.incrementAndGet(), "added", Types.LongType.get()));
      return Types.StructType.of(fields);
    } else if (type instanceof Types.MapType map) {
      return Types.MapType.ofOptional(
          map.keyId(), map.valueId(), map.keyType(), changed(map.valueType(), ids));
    }
    return type instanceof Types.ListType list && list.isElementOptional()
        ? Types.ListType.ofOptional(list.elementId(), changed(list.elementType(), ids))
        : type;
  }

  private InputFile write(Schema schema, Random random) throws IOException {
    String location = directory.resolve("rows.parquet").toString();
    try (FileAppender<Record> out =
        Parquet.write(new LocalFileIO().newOutputFile(location))
            .schema(schema)
            .createWriterFunc(GenericParquetWriter::create)
            .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "60000")
            .set(TableProperties.PARQUET_PAGE_ROW_LIMIT, "300")
            .build()) {
      for (int row = 0; row < ROWS; row++) {
        out.add((Record) RandomValues.next(schema.asStruct(), random));
      }
    }
    return new LocalFileIO().newInputFile(location);
  }

  private static List<String> byIceberg(InputFile file, Schema schema) throws IOException {
    List<String> found = new ArrayList<>();
    try (CloseableIterable<Record> rows =
        Parquet.read(file)
            .project(schema)
            .createReaderFunc(stored -> GenericParquetReaders.buildReader(schema, stored))
            .build()) {
      for (Record row : rows) {
        found.add(ValueJson.text(row));
      }
    }
    return found;
  }

  private static List<String> bySluice(InputFile file, Schema schema, PositionedRows.Wanted wanted)
      throws IOException {
    List<String> found = new ArrayList<>();
    try (PositionedRows rows =
        ParquetRows.open(file, schema, (column, cell) -> Cells.addNull(cell), wanted)
            .orElseThrow()) {
      while (rows.next()) {
        found.add(ValueJson.text(Records.read(schema.asStruct(), rows.cells())));
      }
    }
    return found;
  }
}
