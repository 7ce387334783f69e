package dev.sluice.ingest.internal.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.internal.csv.RowLimit;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JsonLinesTest {
  @Test
  void linesAreTheSameHoweverTheyArrive() throws IOException {
    for (int seed = 0; seed < Integer.getInteger("sluice.seeds", 10); seed++) {
      Random random = new Random(seed);
      List<String> lines =
          Stream.generate(
                  () ->
                      random.nextInt(2000) == 0
                          ? "{\"a\":\"" + "x".repeat(600_000) + "\"}"
                          : random.nextInt(9) == 0
                              ? ""
                              : "{\"a\":{\"b\":\"%s\"}}"
                                  .formatted("é}\\\"".repeat(random.nextInt(40))))
              .limit(8000)
              .toList();
      byte[] text = String.join(seed % 2 == 0 ? "\n" : "\r\n", lines).getBytes(UTF_8);
      InputStream in =
          new ByteArrayInputStream(text) {
            @Override
            public synchronized int read(byte[] target, int from, int length) {
              return super.read(target, from, Math.min(length, 1 + random.nextInt(5000)));
            }
          };
      JsonLines cut = new JsonLines(new Text(in, "in", 1, null), new RowLimit(1 << 20, "--limit"));
      int count = 0;
      for (TextRecord line; (line = cut.next(true)) != null; ) {
        assertThat(new String(line.value(), UTF_8))
            .isEqualTo(lines.get((int) line.line() - 1))
            .isEqualTo(new String(text, (int) line.offset(), line.length(), UTF_8));
        assertThat(line.ending()).isEqualTo(TextRecord.Ending.WHOLE);
        if (random.nextInt(3000) == 0) {
          cut.lookAhead(ahead -> {});
        }
        count++;
      }
      assertThat(count).isEqualTo(lines.stream().filter(line -> !line.isEmpty()).count());
    }
  }
}
