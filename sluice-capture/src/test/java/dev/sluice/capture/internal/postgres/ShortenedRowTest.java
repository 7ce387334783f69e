package dev.sluice.capture.internal.postgres;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cdc.Oversized;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class ShortenedRowTest {
  @Test
  void aDeleteKeepsTheLongestKeyThatTheLakeTakesAfterAValueThatFillsTheRow() throws IOException {
    int filling = (int) Oversized.VALUE.limit();
    byte[] key = ("\\x" + "ab".repeat(16 << 10)).getBytes(US_ASCII);
    ByteBuffer delete = ByteBuffer.allocate(filling + (1 << 20));
    delete.put((byte) 'w').put(new byte[3 * Long.BYTES]);
    delete.put((byte) 'D').putInt(1).put((byte) 'O').putShort((short) 3);
    delete.put((byte) 't').putInt(filling).position(delete.position() + filling);
    delete.put((byte) 't').putInt(key.length).put(key);
    delete.put((byte) 't').putInt(delete.remaining() - Integer.BYTES);

    ShortenedRow row =
        new ShortenedRow(
            new ByteArrayInputStream(delete.array()), delete.capacity(), Oversized.VALUE);
    row.readChange();

    assertThat(row.message((byte) 'd').stream().filter(piece -> piece.remaining() > 100))
        .extracting(ByteBuffer::remaining)
        .containsExactly(filling, key.length);
  }
}
