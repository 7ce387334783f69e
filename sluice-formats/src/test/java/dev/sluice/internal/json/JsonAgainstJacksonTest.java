package dev.sluice.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.row.Values;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class JsonAgainstJacksonTest {
  private static final ObjectMapper JACKSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .build();
  private static final JsonLimits LIMITS = new JsonLimits(1000, 64);
  private static final String[] PIECES = {
    "a",
    "plain text",
    "é",
    "€",
    "😀",
    "\\\"",
    "\\\\",
    "\\/",
    "\\n",
    "\\t",
    "\\u0000",
    "\\u20Ac",
    "\\ud83d\\ude00",
    "{",
    "]",
    ",",
    " ",
    "\u007f"
  };
  private static final String[] SCALARS = {
    "null",
    "true",
    "false",
    "0",
    "-0",
    "7",
    "-12.50",
    "1e5",
    "2.5E-3",
    "0.1e+2",
    "123456789012345678901234567890"
  };
  private static final byte[] NOISE = "{}[]\",:\\ \t\r0123-+.eEuntfx\u0001".getBytes(UTF_8);
  private static final int SEEDS = Integer.getInteger("sluice.seeds", 10);

  private static String string(Random random) {
    return random
        .ints(random.nextInt(6), 0, PIECES.length)
        .mapToObj(i -> PIECES[i])
        .collect(Collectors.joining("", "\"", "\""));
  }

  private static String value(Random random, int depth) {
    String value =
        switch (random.nextInt(depth > 3 ? 2 : 4)) {
          case 0 -> SCALARS[random.nextInt(SCALARS.length)];
          case 1 -> string(random);
          case 2 -> object(random, depth + 1);
          default ->
              Stream.generate(() -> value(random, depth + 1))
                  .limit(random.nextInt(4))
                  .collect(Collectors.joining(",", "[", "]"));
        };
    return random.nextInt(5) == 0 ? " " + value + "\t" : value;
  }

  private static String object(Random random, int depth) {
    return Stream.generate(
            () -> string(random) + (random.nextBoolean() ? ":" : " :") + value(random, depth))
        .limit(random.nextInt(5))
        .collect(Collectors.joining(",", "{", "}"));
  }

  /** Null if the text is refused. */
  private static JsonNode ours(byte[] text) throws IOException {
    Buffer buffer = new Buffer(0);
    JsonText.load(buffer, text, 0, text.length);
    JsonObject object = new JsonObject(LIMITS);
    try {
      object.readAll(buffer, 0);
      return tree(object);
    } catch (SluiceException e) {
      assertThat(e.code()).isEqualTo(ErrorCode.BAD_ROW);
      return null;
    }
  }

  private static JsonNode tree(JsonObject object) {
    ObjectNode tree = JACKSON.createObjectNode();
    for (int member = 0; member < object.size(); member++) {
      tree.set(object.name(member), tree(object.text(), object.start(member), object.end(member)));
    }
    return tree;
  }

  private static JsonNode tree(byte[] text, int from, int to) {
    if (text[from] == '"') {
      Buffer cell = new Buffer(0);
      JsonText.addString(text, from, to, cell);
      return TextNode.valueOf(Values.read(Types.StringType.get(), cell.array(), 0).toString());
    } else if (text[from] == '{') {
      JsonObject object = new JsonObject(LIMITS);
      object.read(text, from);
      return tree(object);
    } else if (text[from] == '[') {
      ArrayNode array = JACKSON.createArrayNode();
      JsonText.allElements(text, from, (start, end) -> array.add(tree(text, start, end)) != null);
      return array;
    }
    return Objects.requireNonNull(
        jacksons(Arrays.copyOfRange(text, from, to)), "a scalar that Jackson refuses");
  }

  /** Jackson lets bad UTF-8 and lone surrogates through, so the JDK judges those. */
  private static JsonNode jacksons(byte[] text) {
    try (JsonParser tokens =
        JACKSON.createParser(UTF_8.newDecoder().decode(ByteBuffer.wrap(text)).toString())) {
      while (tokens.nextToken() != null) {
        UTF_8.newEncoder().encode(CharBuffer.wrap(tokens.getText()));
      }
      return JACKSON.readTree(new String(text, UTF_8));
    } catch (IOException e) {
      return null;
    }
  }

  @Test
  void bothReadAndRefuseTheSameText() throws IOException {
    int refused = 0;
    for (int seed = 0; seed < SEEDS * 2000; seed++) {
      Random random = new Random(seed * 0x9E3779B97F4A7C15L);
      byte[] text = object(random, 0).getBytes(UTF_8);
      assertThat(ours(text)).as("seed %d", seed).isNotNull().isEqualTo(jacksons(text));
      int at = random.nextInt(text.length);
      switch (random.nextInt(4)) {
        case 0 -> text = Arrays.copyOf(text, at);
        case 1 -> text[at] = (byte) random.nextInt(256);
        default -> text[at] = NOISE[random.nextInt(NOISE.length)];
      }
      if (new String(text, UTF_8).matches("(?s).*[0-9][eE][-+]?[0-9]{9}.*")) {
        continue; // Beyond a BigDecimal.
      }
      JsonNode expected = jacksons(text);
      expected = expected != null && expected.isObject() ? expected : null;
      assertThat(ours(text)).as("seed %d: %s", seed, new String(text, UTF_8)).isEqualTo(expected);
      refused += expected == null ? 1 : 0;
    }
    assertThat(refused).isBetween(SEEDS * 200, SEEDS * 1900);
  }

  private static JsonObject object(byte[] line) {
    JsonObject object = new JsonObject(LIMITS);
    object.readAll(Buffer.of(line), 0);
    return object;
  }

  @Test
  void inferredTypesGiveEveryNumberBack() {
    for (int seed = 0; seed < SEEDS * 200; seed++) {
      Random random = new Random(seed * 0x9E3779B97F4A7C15L);
      List<BigDecimal> numbers =
          Stream.generate(
                  () ->
                      new BigDecimal(
                          new BigInteger(random.nextInt(90), random),
                          random.nextBoolean() ? 0 : random.nextInt(30) - 5))
              .map(number -> random.nextBoolean() ? number : number.negate())
              .limit(3)
              .toList();
      List<byte[]> lines =
          numbers.stream().map(number -> ("{\"n\":" + number + "}").getBytes(UTF_8)).toList();
      InferredColumns inferred =
          new InferredColumns(new PlainJson(null), LIMITS, Set.of(), List::of);
      inferred.addFrom(
          object(lines.get(0)), () -> lines.forEach(line -> inferred.observe(object(line))));
      JsonColumns columns = inferred.columns();
      for (int i = 0; i < lines.size(); i++) {
        JsonObject row = object(lines.get(i));
        Buffer cells = new Buffer(0);
        columns.bind(row);
        assertThat(columns.tryAdd(0, row, cells)).as("seed %d", seed).isTrue();
        Object stored = Values.read(columns.fields().get(0).type(), cells.array(), 0);
        BigDecimal back =
            stored instanceof Double number
                    && new BigDecimal(ValueText.of(number)).compareTo(numbers.get(i)) != 0
                ? new BigDecimal(number).setScale(numbers.get(i).scale(), RoundingMode.HALF_EVEN)
                : new BigDecimal(ValueText.of(stored));
        assertThat(back).as("seed %d", seed).isEqualByComparingTo(numbers.get(i));
      }
    }
  }

  @Test
  void deepNestingIsRefusedWithoutRecursingThroughIt() {
    byte[] text = ("{\"a\":" + "[".repeat(1_000_000)).getBytes(UTF_8);
    assertThatThrownBy(() -> object(text)).hasMessageContaining("maxDepth()");
  }
}
