package dev.sluice.capture.internal.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Records;
import dev.sluice.internal.postgres.TextValues;
import java.util.HexFormat;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The texts and the bytes are from PostgreSQL 15.18: {@code v::text}, and the type's own function,
 * such as {@code numeric_send(v)}.
 */
class BinaryFormTest {
  /** A value is never at the start of a message. */
  private static final int FROM = 3;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          BOOL|boolean|t|01
          INT2|int|-32768|8000
          INT4|int|-1|ffffffff
          INT8|long|-9223372036854775808|8000000000000000
          OID|long|4294967295|ffffffff
          FLOAT4|float|NaN|7fc00000
          FLOAT4|float|-Infinity|ff800000
          FLOAT4|float|0.1|3dcccccd
          FLOAT8|double|NaN|fff8000000000000
          FLOAT8|double|0.30000000000000004|3fd3333333333334
          DATE|date|1969-12-31|ffffd532
          DATE|date|0001-01-01 BC|fff4da8b
          DATE|date|5874897-12-31|7fda970c
          TIME|time|00:00:00|0000000000000000
          TIME|time|00:00:10|0000000000989680
          TIME|time|23:59:59.999999|000000141dd75fff
          TIME|time|01:02:03.5|00000000ddf019e0
          TIMESTAMP|timestamp|1969-12-31 23:59:59.999999|fffca2fec4c81fff
          TIMESTAMP|timestamp|0044-03-15 12:00:00 BC|ff1af9e8fb46d000
          TIMESTAMP|timestamp|294246-12-31 23:59:00|7ffca246570fd900
          TIMESTAMPTZ|timestamptz|2024-03-30 20:45:00.25+00|0002b7e59944fb90
          TIMESTAMPTZ|timestamptz|0044-03-15 12:00:00+00 BC|ff1af9e8fb46d000
          NUMERIC|decimal(5,2)|0.00|0000000000000002
          NUMERIC|decimal(5,2)|-999.99|000200004000000203e726ac
          NUMERIC|decimal(5,2)|0.01|0001ffff000000020064
          NUMERIC|decimal(12,2)|100000000.00|00010002000000020001
          NUMERIC|decimal(18,0)|999999999999999999|00050004000000000063270f270f270f270f
          NUMERIC|decimal(18,18)|0.000000000000000001|0001fffb000000120064
          NUMERIC|decimal(18,5)|-1234567890123.45678|0006000340000005000109291a85007b11d71f40
          NUMERIC|decimal(9,7)|0.0001000|0001ffff000000070001
          NUMERIC|decimal(38,10)|1.5000000000|000200000000000a00011388
          """)
  void aCellIsTheSameAsFromTheText(BinaryForm form, String inLake, String text, String hex) {
    Type type = Types.fromPrimitiveString(inLake);
    Buffer sent = sent(hex);
    Buffer cell = new Buffer(0);
    Buffer expected = new Buffer(0);
    Records.add(expected, type, TextValues.parse(type, text));

    assertThat(form.addCell(type, sent.array(), FROM, sent.size(), cell)).isTrue();
    assertThat(cell.toByteArray()).isEqualTo(expected.toByteArray());
    assertThat(form.text(sent.array(), FROM, sent.size())).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          DATE|date|infinity|7fffffff
          DATE|date|-infinity|80000000
          TIME|time|24:00:00|000000141dd76000
          TIMESTAMP|timestamp|294276-01-01 00:00:00|7fffe29909c76000
          TIMESTAMP|timestamp|-infinity|8000000000000000
          TIMESTAMPTZ|timestamptz|infinity|7fffffffffffffff
          NUMERIC|decimal(5,2)|NaN|00000000c0000000
          NUMERIC|decimal(38,20)|0.00000000000000000000|0000000000000014
          NUMERIC|decimal(38,0)|10000000000000000000|000100040000000003e8
          NUMERIC|decimal(38,10)|-9999999999999999999999999999.9999999999|000a00064000000a270f270f270f270f270f270f270f270f270f26ac
          """)
  void anUnusualValueIsLeftToItsText(BinaryForm form, String inLake, String text, String hex) {
    Type type = Types.fromPrimitiveString(inLake);
    Buffer sent = sent(hex);
    Buffer cell = new Buffer(0);

    assertThat(form.addCell(type, sent.array(), FROM, sent.size(), cell)).isFalse();
    assertThat(cell.size()).isZero();
    assertThat(form.text(sent.array(), FROM, sent.size())).isEqualTo(text);
  }

  private static Buffer sent(String hex) {
    return Buffer.of(HexFormat.of().parseHex("ff".repeat(FROM) + hex));
  }
}
