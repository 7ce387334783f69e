package dev.sluice.mysql.internal.source;

import static java.util.Objects.requireNonNullElse;

import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidTaggedEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Transactions by their global ids, which are the same on a server and its replicas.
 *
 * <p>MySQL numbers those of each source, a server's UUID with perhaps a tag, and any may be
 * missing. MariaDB numbers those of each domain, and its last one stands for all before it.
 */
final class Gtids {
  private static final Pattern MARIADB = Pattern.compile("(\\d{1,10})-(\\d{1,10})-(\\d{1,19})");
  private static final Pattern UUID_FORM =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
  private static final Pattern INTERVAL = Pattern.compile("(\\d{1,19})(?:-(\\d{1,19}))?");

  /** By source or domain, the last number of each interval by its first. None touches the next. */
  private final Map<String, NavigableMap<Long, Long>> numbers = new TreeMap<>();

  /** By domain, the server that ran its last transaction. */
  private final Map<String, String> servers = new HashMap<>();

  /** Reads one id or a list, as either server writes it. Throws if the text is neither. */
  static Gtids parse(String text) {
    Gtids all = new Gtids();
    for (String part : text.toLowerCase(Locale.ROOT).replaceAll("[\\s\\[\\]]", "").split(",", -1)) {
      Matcher mariaDb = MARIADB.matcher(part);
      if (mariaDb.matches()) {
        all.addMariaDb(mariaDb.group(1), mariaDb.group(2), Long.parseLong(mariaDb.group(3)));
      } else if (!part.isEmpty()) {
        all.addAll(part.split(":", -1));
      }
    }
    return all;
  }

  private void addAll(String[] words) {
    if (!UUID_FORM.matcher(words[0]).matches()
        || !INTERVAL.matcher(words[words.length - 1]).matches()) {
      throw new IllegalArgumentException("Not a GTID");
    }
    String source = words[0];
    for (int i = 1; i < words.length; i++) {
      Matcher interval = INTERVAL.matcher(words[i]);
      if (interval.matches()) {
        add(
            source,
            Long.parseLong(interval.group(1)),
            Long.parseLong(requireNonNullElse(interval.group(2), interval.group(1))));
      } else {
        source = words[0] + ":" + words[i];
      }
    }
  }

  /** The id in an event that starts a transaction. Empty for any other event. */
  static Optional<Gtids> of(BinlogEvent event) throws IOException {
    Gtids one = new Gtids();
    switch (event.type()) {
      case MARIADB_GTID ->
          one.addMariaDb(
              Integer.toUnsignedString(event.data().getInt(Long.BYTES)),
              Long.toString(event.server()),
              event.data().getLong(0));
      case GTID -> {
        ByteBuffer uuid = ByteBuffer.wrap(event.body());
        long number = event.data().getLong(17);
        one.add(new UUID(uuid.getLong(1), uuid.getLong(9)).toString(), number, number);
      }
      case GTID_TAGGED -> {
        MySqlGtid id =
            new GtidTaggedEventDataDeserializer()
                .deserialize(new ByteArrayInputStream(event.body()))
                .getMySqlGtid();
        one.add(id.getServerId() + ":" + id.getTag(), id.getTransactionId(), id.getTransactionId());
      }
      default -> {
        return Optional.empty();
      }
    }
    return Optional.of(one);
  }

  private void addMariaDb(String domain, String server, long number) {
    if (!has(domain, 1, number)) {
      servers.put(domain, server);
      add(domain, 1, number);
    }
  }

  private void add(String source, long first, long last) {
    NavigableMap<Long, Long> intervals = numbers.computeIfAbsent(source, unused -> new TreeMap<>());
    Map.Entry<Long, Long> before = intervals.floorEntry(first);
    long from = before != null && before.getValue() >= first - 1 ? before.getKey() : first;
    Map<Long, Long> touched = intervals.subMap(from, true, last + 1, true);
    long to = touched.values().stream().reduce(last, Math::max);
    touched.clear();
    intervals.put(from, to);
  }

  void addAll(Gtids other) {
    other.numbers.forEach(
        (source, intervals) ->
            intervals.forEach(
                (first, last) -> {
                  String server = other.servers.get(source);
                  if (server != null) {
                    addMariaDb(source, server, last);
                  } else {
                    add(source, first, last);
                  }
                }));
  }

  private boolean has(String source, long first, long last) {
    Map.Entry<Long, Long> interval =
        numbers.getOrDefault(source, Collections.emptyNavigableMap()).floorEntry(first);
    return interval != null && interval.getValue() >= last;
  }

  boolean covers(Gtids other) {
    return other.numbers.entrySet().stream()
        .allMatch(
            source ->
                source.getValue().entrySet().stream()
                    .allMatch(each -> has(source.getKey(), each.getKey(), each.getValue())));
  }

  boolean knowsSourcesOf(Gtids other) {
    return numbers.keySet().containsAll(other.numbers.keySet());
  }

  /** Whether the other has just the same transactions of each of this one's sources. */
  boolean isMatchedBy(Gtids other) {
    return other.numbers.entrySet().containsAll(numbers.entrySet())
        && other.servers.entrySet().containsAll(servers.entrySet());
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(",");
    numbers.forEach(
        (source, intervals) ->
            text.add(
                servers.containsKey(source)
                    ? source + "-" + servers.get(source) + "-" + intervals.lastEntry().getValue()
                    : intervals.entrySet().stream()
                        .map(each -> ":" + each.getKey() + "-" + each.getValue())
                        .collect(Collectors.joining("", source, ""))));
    return text.toString();
  }
}
