package dev.sluice;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Seeded values of every primitive type, as Iceberg's generic records hold them, edges included.
 */
public final class RandomValues {
  public static final List<Type> TYPES =
      Stream.of(
              "boolean",
              "int",
              "long",
              "float",
              "double",
              "decimal(9,2)",
              "decimal(18,6)",
              "decimal(19,0)",
              "decimal(38,10)",
              "date",
              "time",
              "timestamp",
              "timestamptz",
              "timestamp_ns",
              "timestamptz_ns",
              "string",
              "uuid",
              "fixed[5]",
              "binary")
          .<Type>map(Types::fromPrimitiveString)
          .toList();

  private static final double[] EDGES = {
    0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
  };
  private static final List<String> PIECES =
      List.of("a", "Z", "é", "\uFFFD", "😀", " ", ",", "\"", "\n", "/", "..", "0123456789abcdef");

  private RandomValues() {}

  public static Object next(Type type, Random random) {
    long number = random.nextLong() >> random.nextInt(64);
    boolean edge = random.nextInt(50) == 0;
    Object internal =
        switch (type.typeId()) {
          case BOOLEAN -> random.nextBoolean();
          case INTEGER -> edge ? Integer.MIN_VALUE + 100 : (int) number;
          case LONG -> edge ? Long.MAX_VALUE : number;
          case FLOAT ->
              (float) (edge ? EDGES[random.nextInt(EDGES.length)] : random.nextGaussian() * number);
          case DOUBLE ->
              edge ? EDGES[random.nextInt(EDGES.length)] : random.nextGaussian() * number;
          case DECIMAL -> decimal((Types.DecimalType) type, random);
          case DATE -> random.nextInt(-5000, 30_000);
          case TIME -> random.nextLong(86_400_000_000L);
          case TIMESTAMP -> number % 4_000_000_000_000_000L;
          case TIMESTAMP_NANO -> number / 2;
          case STRING ->
              random
                  .ints(edge ? 100 : random.nextInt(6), 0, PIECES.size())
                  .mapToObj(PIECES::get)
                  .collect(Collectors.joining());
          case UUID -> new UUID(random.nextLong(), random.nextLong());
          case FIXED -> bytes(((Types.FixedType) type).length(), random);
          default -> bytes(edge ? 400 : random.nextInt(20), random);
        };
    return GenericDataUtil.internalToGeneric(type, internal);
  }

  private static BigDecimal decimal(Types.DecimalType type, Random random) {
    BigInteger unscaled =
        new BigInteger(1 + random.nextInt(128), random)
            .mod(
                BigInteger.TEN
                    .pow(type.precision())
                    .multiply(BigInteger.valueOf(9))
                    .divide(BigInteger.TEN));
    return new BigDecimal(random.nextBoolean() ? unscaled : unscaled.negate(), type.scale());
  }

  private static ByteBuffer bytes(int length, Random random) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }
}
