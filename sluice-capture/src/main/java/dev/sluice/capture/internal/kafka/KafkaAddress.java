package dev.sluice.capture.internal.kafka;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.UriQuery;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What a {@code kafka://} URI names.
 *
 * @param brokers each with its port, sorted
 * @param topics names, in which {@code *} is any text
 */
public record KafkaAddress(
    List<String> brokers, List<String> topics, Map<String, String> properties) {
  private static final Pattern URI =
      Pattern.compile("(?is)kafka://([^/?]+)/([\\w.*,-]+)(?:\\?(.*))?");
  private static final Pattern BROKER =
      Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?");
  private static final int DEFAULT_PORT = 9092;

  /** No message repeats the URI: a mistaken one could hold a password. */
  public static KafkaAddress parse(String uri) {
    Matcher parts = URI.matcher(uri);
    if (!parts.matches()) {
      throw malformed();
    }
    List<String> topics = List.of(parts.group(2).split(",", -1));
    if (topics.contains("")) {
      throw malformed();
    }
    return new KafkaAddress(
        Arrays.stream(parts.group(1).split(",", -1))
            .map(KafkaAddress::broker)
            .sorted()
            .distinct()
            .toList(),
        topics,
        UriQuery.parse(parts.group(3)));
  }

  private static String broker(String text) {
    Matcher parts = BROKER.matcher(text);
    if (!parts.matches()) {
      throw malformed();
    }
    int port = parts.group(2) == null ? DEFAULT_PORT : Integer.parseInt(parts.group(2));
    if (port == 0 || port > 0xFFFF) {
      throw malformed();
    }
    return parts.group(1).toLowerCase(Locale.ROOT) + ":" + port;
  }

  private static SluiceException malformed() {
    return new SluiceException(
        ErrorCode.INVALID_ARGUMENT,
        "Write a Kafka source as kafka://host:9092[,host]/topic[,topic], where * in a topic is any"
            + " text. It takes no user or password: see --kafka-property.");
  }

  /**
   * Which topics are wanted. A pattern passes over Kafka's and Debezium's own, whose names start
   * with two underscores.
   */
  Predicate<String> wanted() {
    Pattern any =
        Pattern.compile(
            topics.stream()
                .map(topic -> topic.replace(".", "\\.").replace("*", ".*"))
                .collect(Collectors.joining("|")));
    return name -> topics.contains(name) || (!name.startsWith("__") && any.matcher(name).matches());
  }

  @Override
  public String toString() {
    return "kafka://" + String.join(",", brokers);
  }
}
