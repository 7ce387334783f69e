package dev.sluice.internal.stats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.row.Values;
import dev.sluice.testkit.lake.RandomValues;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.datasketches.common.Family;
import org.apache.datasketches.memory.Memory;
import org.apache.datasketches.theta.SetOperation;
import org.apache.datasketches.theta.Sketch;
import org.apache.datasketches.theta.Sketches;
import org.apache.datasketches.theta.UpdateSketch;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnJre;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@EnabledOnJre(
    value = {JRE.JAVA_17, JRE.JAVA_21},
    disabledReason = "DataSketches, the oracle, runs on no other")
class SketchTest {
  static Stream<Arguments> cases() {
    return RandomValues.TYPES.stream()
        .flatMap(type -> Stream.of(0, 1, 500, 30_000).map(count -> Arguments.of(type, count)));
  }

  /** The oracle is fed as Spark's compute_table_stats feeds it. */
  @ParameterizedTest
  @MethodSource("cases")
  void holdsTheHashesThatDataSketchesHolds(Type type, int count) {
    NestedField field = NestedField.optional(1, "c", type);
    ColumnSketch ours = new ColumnSketch(field, 4096);
    UpdateSketch exact = UpdateSketch.builder().setNominalEntries(4096).build();
    UpdateSketch alpha = UpdateSketch.builder().setFamily(Family.ALPHA).build();
    Random random = new Random(count);
    InternalRecordWrapper internal = new InternalRecordWrapper(Types.StructType.of(field));
    for (int i = 0; i < count; i++) {
      Record record = GenericRecord.create(Types.StructType.of(field));
      record.set(0, RandomValues.next(type, random));
      Object value = internal.wrap(record).get(0, Object.class);
      Buffer cell = new Buffer(0);
      Values.add(cell, type, value);
      ours.seeCell(cell.array(), 0);
      exact.update(ByteBuffers.toByteArray(Conversions.toByteBuffer(type, value)));
      alpha.update(ByteBuffers.toByteArray(Conversions.toByteBuffer(type, value)));
    }
    Sketch read = Sketches.wrapSketch(Memory.wrap(ours.toBytes()));
    Sketch expected = exact.rebuild().compact();
    assertThat(read.getThetaLong()).isEqualTo(expected.getThetaLong());
    assertThat(
            SetOperation.builder()
                .buildIntersection()
                .intersect(read, expected)
                .getRetainedEntries())
        .isEqualTo(read.getRetainedEntries())
        .isEqualTo(expected.getRetainedEntries());
    assertThat(ours.estimate()).isEqualTo((long) expected.getEstimate());

    ColumnSketch merged = new ColumnSketch(field, 4096);
    assertThat(merged.merge(ByteBuffer.wrap(alpha.compact().toByteArray()))).isTrue();
    assertThat(merged.merge(ByteBuffer.wrap(ours.toBytes()))).isTrue();
    assertThat((double) merged.estimate())
        .isBetween(0.97 * ours.estimate(), 1.03 * ours.estimate());
  }

  @Test
  void declinesOtherForms() {
    ColumnSketch sketch = new ColumnSketch(NestedField.optional(1, "c", Types.LongType.get()), 16);
    UpdateSketch otherSeed = UpdateSketch.builder().setSeed(1).build();
    otherSeed.update(1);
    assertThat(sketch.merge(ByteBuffer.wrap(otherSeed.compact().toByteArray()))).isFalse();
    assertThat(sketch.merge(ByteBuffer.allocate(3))).isFalse();
    assertThat(sketch.estimate()).isZero();
  }
}
