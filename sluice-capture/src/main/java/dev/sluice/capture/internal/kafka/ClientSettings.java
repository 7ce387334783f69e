package dev.sluice.capture.internal.kafka;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Errors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * The properties of Kafka's clients: the user's, with their secrets, and those that Sluice needs.
 */
public final class ClientSettings {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{env:(\\w+)}");
  private static final Pattern WRITTEN_SECRET =
      Pattern.compile("(?i)(password|secret)\\s*=\\s*+(?![\"']?\\$\\{env:)");
  private static final String JAAS = "sasl.jaas.config";

  /** What the replies of all brokers may add up to. One such lot is read while the next arrives. */
  private static final int FETCH_BYTES = 4 << 20;

  private static final Map<String, String> FIXED =
      Map.of(
          "isolation.level", "read_committed",
          "auto.offset.reset", "none",
          "enable.auto.commit", "false",
          "allow.auto.create.topics", "false",
          "key.deserializer", ByteArrayDeserializer.class.getName(),
          "value.deserializer", ByteArrayDeserializer.class.getName());

  private final KafkaAddress address;
  private final Map<String, String> environment;
  private final Map<String, Object> properties = new HashMap<>();
  private final List<String> secrets = new ArrayList<>();

  public ClientSettings(
      KafkaAddress address, Map<String, String> more, Map<String, String> environment) {
    this.address = address;
    this.environment = Map.copyOf(environment);
    properties.put("client.id", "sluice");
    properties.put("enable.metrics.push", "false");
    properties.put("metric.reporters", "");
    properties.put("metadata.max.age.ms", "5000");
    properties.put("default.api.timeout.ms", "30000");
    Map<String, String> given = new HashMap<>(address.properties());
    given.putAll(more);
    given.forEach((name, value) -> properties.put(name, resolve(name, value, environment)));
    properties.put("bootstrap.servers", String.join(",", address.brokers()));
    secrets.sort(Comparator.comparingInt(String::length).reversed());
    try {
      ConsumerConfig.configDef().parse(consumer(1));
    } catch (ConfigException e) {
      throw usage("Kafka's client refuses a property: " + hide(e.getMessage()) + ".");
    }
  }

  /**
   * Refuses what is wrong with the properties whatever the environment, for a reader that will run
   * elsewhere.
   */
  public static void check(KafkaAddress address, Map<String, String> more) {
    address.properties().forEach(ClientSettings::check);
    more.forEach(ClientSettings::check);
  }

  private static void check(String name, String value) {
    ConfigDef.ConfigKey key = ConsumerConfig.configDef().configKeys().get(name);
    if (key == null) {
      throw usage(
          "Kafka's consumer has no property %s. Check its spelling."
              .formatted(ValueText.quote(name)));
    } else if (FIXED.containsKey(name) || name.equals("bootstrap.servers")) {
      throw usage("Sluice sets %s itself. Leave it out.".formatted(name));
    }
    boolean secret = key.type == ConfigDef.Type.PASSWORD && !name.contains("certificate");
    boolean whole = REFERENCE.matcher(value).matches();
    if (secret && !whole && (!name.equals(JAAS) || WRITTEN_SECRET.matcher(value).find())) {
      throw usage(
          "%s holds a secret. Put that in an environment variable, and write ${env:NAME} in its place, in single quotes."
              .formatted(name));
    }
  }

  private String resolve(String name, String value, Map<String, String> environment) {
    check(name, value);
    boolean whole = REFERENCE.matcher(value).matches();
    return REFERENCE
        .matcher(value)
        .replaceAll(
            reference -> {
              String found = environment.get(reference.group(1));
              if (found == null) {
                throw usage(
                    "%s refers to the environment variable %s, which is not set."
                        .formatted(name, reference.group(1)));
              } else if (!found.isEmpty()) {
                secrets.add(found);
              }
              return Matcher.quoteReplacement(
                  name.equals(JAAS) && !whole ? found.replaceAll("[\\\\\"']", "\\\\$0") : found);
            });
  }

  private static SluiceException usage(String message) {
    return new SluiceException(ErrorCode.INVALID_ARGUMENT, message);
  }

  Map<String, Object> admin() {
    Map<String, Object> admin = new HashMap<>(properties);
    admin.keySet().retainAll(AdminClientConfig.configNames());
    return admin;
  }

  Map<String, Object> consumer(int brokers) {
    int share = FETCH_BYTES / Math.max(brokers, 1);
    Map<String, Object> consumer = new HashMap<>(properties);
    consumer.putIfAbsent("fetch.max.bytes", share);
    consumer.putIfAbsent("max.partition.fetch.bytes", Math.min(share, 1 << 20));
    // Records are unpacked a poll at a time, and may be many times as large as they were fetched.
    consumer.putIfAbsent("max.poll.records", 200);
    consumer.putAll(FIXED);
    return consumer;
  }

  Map<String, String> environment() {
    return environment;
  }

  Optional<String> group() {
    return Optional.ofNullable((String) properties.get("group.id"));
  }

  /** How often to look for new topics and partitions. */
  Duration reviewInterval() {
    return Duration.ofMillis(
        Long.parseLong(String.valueOf(properties.get("metadata.max.age.ms")).strip()));
  }

  /** Why a client could not be made. The cause is left out, as it could repeat a secret. */
  SluiceException unusable(RuntimeException failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (Arrays.stream(cause.getStackTrace())
          .anyMatch(frame -> frame.getClassName().endsWith(".JaasConfig"))) {
        // The parser's messages quote single words, which nothing would recognize as part of a
        // secret.
        return usage(
            JAAS
                + " is malformed. Write it as: MODULE required username=\"NAME\""
                + " password=\"${env:NAME}\";");
      }
    }
    String reason = hide(Errors.reason(failure));
    return reason.contains("resolvable")
        ? new SluiceException(
            ErrorCode.SOURCE_FAILED,
            "No host of %s can be found. Check the names.".formatted(address))
        : usage(
            "Kafka's client cannot use its properties: " + reason + ". Check --kafka-property.");
  }

  SluiceException explain(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof AuthenticationException || cause instanceof AuthorizationException) {
        return new SluiceException(
            ErrorCode.SOURCE_REFUSED,
            "%s refused: %s. Check the credentials and certificates, and that the user may describe and read the topics."
                .formatted(address, hide(cause.getMessage())));
      }
    }
    return new SluiceException(
        ErrorCode.SOURCE_FAILED,
        "Reading %s failed: %s. Check the address, the brokers' advertised listeners and security.protocol, and run again."
            .formatted(address, hide(Errors.reason(failure))),
        secrets.isEmpty() ? failure : null);
  }

  private String hide(@Nullable String message) {
    String text = String.valueOf(message);
    for (String secret : secrets) {
      text = text.replace(secret, "[hidden]");
    }
    return ValueText.printable(text).replaceFirst("\\.$", "");
  }
}
