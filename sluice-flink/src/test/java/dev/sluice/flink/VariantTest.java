package dev.sluice.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.lake.TableRows;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VariantType;
import org.apache.flink.types.variant.Variant;
import org.apache.flink.types.variant.VariantBuilder;
import org.apache.iceberg.variants.PhysicalType;
import org.apache.iceberg.variants.VariantObject;
import org.junit.jupiter.api.Test;

/** Flink's variants, as Iceberg's reader finds them. */
class VariantTest extends ClusterTest {
  private static Variant everyKind() {
    VariantBuilder of = Variant.newBuilder();
    return of.object()
        .add("bool", of.of(true))
        .add("byte", of.of((byte) -1))
        .add("long", of.of(Long.MIN_VALUE))
        .add("float", of.of(0.1f))
        .add("double", of.of(1e-300))
        .add("decimal", of.of(new BigDecimal("-12345678901234567890123456.7891")))
        .add("text", of.of("é水🌊".repeat(20)))
        .add("bytes", of.of(new byte[] {0, -1}))
        .add("date", of.of(LocalDate.of(1969, 12, 31)))
        .add("local", of.of(LocalDateTime.of(1970, 1, 1, 0, 0, 1, 1000)))
        .add("instant", of.of(Instant.ofEpochSecond(-1, 1000)))
        .add("list", of.array().add(of.ofNull()).add(of.of(7)).build())
        .build();
  }

  private JobID write(int formatVersion) throws Exception {
    SinkTable table =
        SinkTable.of(
            "db.t",
            RowType.of(
                new LogicalType[] {new BigIntType(), new VariantType()}, new String[] {"id", "v"}));
    TableRouter<Long> rows =
        (id, out) ->
            out.accept(
                table,
                GenericRowData.of(
                    id, id == 0 ? everyKind() : id == 1 ? everyKind().getField("list") : null));
    StreamExecutionEnvironment flink = flink(1);
    flink
        .fromSequence(0, 2)
        .sinkTo(
            SluiceSink.routed("test", rows).catalog(catalog()).formatVersion(formatVersion).build())
        .uid("sink");
    return submit(flink, null);
  }

  @Test
  void everyKindOfValueArrivesExactly() throws Exception {
    finish(write(3));
    Map<Object, org.apache.iceberg.variants.Variant> read = new HashMap<>();
    TableRows.current(table("db.t"))
        .forEach(row -> read.put(row.get(0), (org.apache.iceberg.variants.Variant) row.get(1)));
    VariantObject object = read.get(0L).value().asObject();
    assertThat(
            Stream.of(
                    "bool", "byte", "long", "float", "double", "decimal", "text", "bytes", "date",
                    "local", "instant")
                .<Object>map(name -> object.get(name).asPrimitive().get()))
        .containsExactly(
            true,
            (byte) -1,
            Long.MIN_VALUE,
            0.1f,
            1e-300,
            new BigDecimal("-12345678901234567890123456.7891"),
            "é水🌊".repeat(20),
            ByteBuffer.wrap(new byte[] {0, -1}),
            -1,
            1_000_001L,
            -999_999L);
    assertThat(Stream.of("date", "local", "instant").map(name -> object.get(name).type()))
        .containsExactly(PhysicalType.DATE, PhysicalType.TIMESTAMPNTZ, PhysicalType.TIMESTAMPTZ);
    assertThat(read.get(1L).value().asArray().get(0).type()).isEqualTo(PhysicalType.NULL);
    assertThat(((Number) read.get(1L).value().asArray().get(1).asPrimitive().get()).intValue())
        .isEqualTo(7);
    assertThat(read).containsEntry(2L, null);
  }

  @Test
  void theyNeedFormatThree() throws Exception {
    assertThat(refusal(write(2), ErrorCode.SCHEMA_REFUSED)).contains("formatVersion(3)");
  }
}
