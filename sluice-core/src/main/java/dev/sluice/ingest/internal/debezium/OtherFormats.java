package dev.sluice.ingest.internal.debezium;

import static dev.sluice.internal.json.JsonObject.quoted;

import dev.sluice.ErrorCode;
import dev.sluice.internal.json.JsonObject;
import java.util.regex.Pattern;

/** Knows the formats of change events that Sluice does not read, so that none is taken for rows. */
final class OtherFormats {
  private static final byte[] DATABASE = quoted("database");
  private static final byte[] TYPE = quoted("type");
  private static final byte[] IS_DDL = quoted("isDdl");
  private static final byte[] DATA = quoted("data");
  private static final byte[] SQL = quoted("sql");
  private static final byte[] TS = quoted("ts");
  private static final Pattern MAXWELL_TYPE =
      Pattern.compile("insert|update|delete|(bootstrap|table|database)-[a-z]+");

  private OtherFormats() {}

  /** Refuses an object that is the envelope of another tool. */
  static void checkJson(JsonObject event) {
    String type = event.find(DATABASE) < 0 ? null : event.string(event.find(TYPE));
    if (type == null) {
      return;
    } else if (event.find(IS_DDL) >= 0 && event.find(DATA) >= 0) {
      throw json("Canal-JSON");
    } else if (event.find(TS) >= 0
        && (event.kind(event.find(DATA)) == '{' || event.find(SQL) >= 0)
        && MAXWELL_TYPE.matcher(type).matches()) {
      throw json("Maxwell's JSON");
    }
  }

  private static Refusal json(String format) {
    return new Refusal(
        ErrorCode.UNSUPPORTED,
        "this is %s, which Sluice does not read. Have the changes sent as Debezium's JSON"
            .formatted(format));
  }

  /**
   * Refuses a value that starts with a schema's id in a registry. Confluent's and Apicurio's have a
   * zero before it, and AWS Glue's has a 3 and the kind of compression.
   */
  static void checkNotFromRegistry(byte[] value) {
    if ((value.length >= 5 && value[0] == 0)
        || (value.length >= 18 && value[0] == 3 && (value[1] == 0 || value[1] == 5))) {
      throw new Refusal(
          ErrorCode.UNSUPPORTED,
          "the value is for a schema registry (Avro, Protobuf or JSON Schema), which Sluice does"
              + " not read. Set the connector's key.converter and value.converter to"
              + " org.apache.kafka.connect.json.JsonConverter, and have it fill new topics");
    }
  }
}
