package dev.sluice.bench;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Generated files like those that applications export, whose types the reader has to infer. One row
 * in twenty repeats the key of an earlier one. {@value #TIME} falls anywhere within two years.
 */
enum Export {
  /**
   * UUID keys, URLs, text of several lines and computed floats. {@code amount} has two decimal
   * places, but for one computed float near the end.
   */
  VISITS("csv", 1_740_000, "id"),
  /** Nearly all of a row is one quoted text, of 3 KB on average. */
  ARTICLES("csv", 160_000, "id"),
  /** 300 columns of four types, of which a row fills one in sixteen. */
  SURVEYS("csv", 600_000, "id"),
  /** JSON Lines with structs, a list of structs and a list of strings. */
  ORDERS("jsonl", 1_000_000, "id"),
  /** Tab-separated measurements, some with exponents, under a key of a name and a number. */
  READINGS("tsv", 3_000_000, "device,sequence");

  static final String TIME = "created_at";

  private static final LocalDateTime START = LocalDateTime.of(2023, 1, 1, 0, 0);
  private static final DateTimeFormatter SECONDS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT);
  private static final List<String> COUNTRIES = List.of("US", "DE", "BR", "IN", "JP", "FR", "GB");
  private static final int ANSWERS = 298;
  private static final int CHANNELS = 12;
  private static final int DEVICES = 5000;

  /** The key's columns, with commas between them. */
  final String key;

  private final String extension;
  private final int rowsAtScaleOne;

  Export(String extension, int rowsAtScaleOne, String key) {
    this.extension = extension;
    this.rowsAtScaleOne = rowsAtScaleOne;
    this.key = key;
  }

  Path file(Workbench bench) throws IOException {
    int rows = bench.scaled(rowsAtScaleOne);
    return Inputs.cached(
        bench.folder.resolve(name().toLowerCase(Locale.ROOT) + "-" + rows + "." + extension),
        out -> {
          out.write(header());
          SplittableRandom random = new SplittableRandom(7);
          for (int number = 0; number < rows; number++) {
            int id = 1 + (number % 20 == 19 ? random.nextInt(number) : number);
            out.write(line(id, number == rows - 1 - rows / 20, random));
            out.write('\n');
          }
        });
  }

  private String header() {
    return switch (this) {
      case VISITS -> "id,created_at,user_id,country,url,comment,score,ratio,amount,returning\n";
      case ARTICLES -> "id,created_at,author,title,body\n";
      case SURVEYS -> "id,created_at," + each(ANSWERS, ",", number -> "q" + number) + "\n";
      case ORDERS -> "";
      case READINGS ->
          "device\tsequence\tcreated_at\t" + each(CHANNELS, "\t", number -> "c" + number) + "\n";
    };
  }

  private String line(int id, boolean late, SplittableRandom random) {
    String time = SECONDS.format(START.plusSeconds(random.nextInt(731 * 86_400)));
    return switch (this) {
      case VISITS -> visit(id, time, late, random);
      case ARTICLES ->
          csv(
              id,
              time,
              Words.joined(2, ' ', random),
              quoted(Words.prose(8, random)),
              quoted(Words.prose(random.nextInt(100, 900), random)));
      case SURVEYS -> csv(id, time, each(ANSWERS, ",", number -> answer(number, random)));
      case ORDERS -> order(id, time, random);
      case READINGS ->
          String.join(
              "\t",
              "sensor-" + id % DEVICES,
              Integer.toString(id / DEVICES),
              time,
              each(CHANNELS, "\t", number -> measurement(number, random)));
    };
  }

  private static String visit(int id, String time, boolean late, SplittableRandom random) {
    SplittableRandom ofKey = new SplittableRandom(id);
    return csv(
        new UUID(ofKey.nextLong(), ofKey.nextLong()),
        time,
        random.nextInt(1_000_000),
        country(random),
        "https://www."
            + Words.word(random)
            + ".example/"
            + Words.joined(3, '/', random)
            + "?ref="
            + Long.toHexString(random.nextLong()),
        quoted(Words.prose(random.nextInt(4, 42), random)),
        random.nextDouble() * 100,
        random.nextGaussian(),
        late ? Double.toString(0.1 + 0.2) : cents(random),
        random.nextBoolean());
  }

  private static String answer(int question, SplittableRandom random) {
    if (random.nextInt(16) != 0) {
      return "";
    }
    return switch (question % 4) {
      case 0 -> Integer.toString(random.nextInt(1000));
      case 1 -> cents(random);
      case 2 -> START.toLocalDate().plusDays(random.nextInt(731)).toString();
      default -> Words.joined(2, ' ', random);
    };
  }

  private static String order(int id, String time, SplittableRandom random) {
    return """
    {"id":%d,"created_at":"%s","customer":{"id":%d,"name":"%s","address":{"street":"%s",\
    "city":"%s","country":"%s"}},"items":[%s],"tags":[%s],"paid":%b}\
    """
        .formatted(
            id,
            time,
            random.nextInt(1_000_000),
            Words.joined(2, ' ', random),
            Words.joined(3, ' ', random),
            Words.word(random),
            country(random),
            each(random.nextInt(1, 7), ",", number -> item(random)),
            each(random.nextInt(4), ",", number -> '"' + Words.word(random) + '"'),
            random.nextBoolean());
  }

  private static String item(SplittableRandom random) {
    return "{\"sku\":\"SKU-%d\",\"name\":\"%s\",\"quantity\":%d,\"price\":%s}"
        .formatted(
            random.nextInt(50_000),
            Words.joined(2, ' ', random),
            random.nextInt(1, 10),
            cents(random));
  }

  private static String measurement(int channel, SplittableRandom random) {
    return switch (channel % 3) {
      case 0 -> Integer.toString(random.nextInt(-2048, 2048));
      case 1 -> BigDecimal.valueOf(random.nextInt(-400_000, 900_000), 4).toString();
      default -> Float.toString((float) (random.nextGaussian() * 1e-6));
    };
  }

  private static String country(SplittableRandom random) {
    return COUNTRIES.get(random.nextInt(COUNTRIES.size()));
  }

  private static String cents(SplittableRandom random) {
    return BigDecimal.valueOf(random.nextInt(100_000), 2).toString();
  }

  private static String quoted(String text) {
    return '"' + text.replace("\"", "\"\"") + '"';
  }

  private static String csv(Object... fields) {
    return Stream.of(fields).map(String::valueOf).collect(Collectors.joining(","));
  }

  private static String each(int count, String separator, IntFunction<String> text) {
    return IntStream.range(0, count).mapToObj(text).collect(Collectors.joining(separator));
  }
}
