package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.sluice.lake.Lake;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * The peer, in a process of its own: Iceberg's generic reader, reusing its records, into Jackson's
 * streaming generator. Each thread takes the next file and posts its buffer whenever that is full.
 * It keeps no journal, checks no value, and expects a table with no delete files.
 */
public final class GenericReaderPeer {
  private static final int BODY_BYTES = 32 << 20;
  private static final SerializedString DELETE_SIGN = new SerializedString("__DORIS_DELETE_SIGN__");

  private final Table table;
  private final URL target;
  private final SerializedString[] names;
  private final Type.TypeID[] types;
  private final ByteArrayOutputStream body = new ByteArrayOutputStream(BODY_BYTES + (1 << 20));

  private GenericReaderPeer(Table table, URL target) {
    this.table = table;
    this.target = target;
    List<Types.NestedField> columns = table.schema().columns();
    this.names =
        columns.stream()
            .map(column -> new SerializedString(column.name()))
            .toArray(SerializedString[]::new);
    this.types = columns.stream().map(column -> column.type().typeId()).toArray(Type.TypeID[]::new);
  }

  /** Takes the warehouse, the table, the URL of its Stream Load, and the number of threads. */
  public static void main(String[] arguments)
      throws IOException, InterruptedException, ExecutionException {
    URL target = URI.create(arguments[2]).toURL();
    int count = Integer.parseInt(arguments[3]);
    ExecutorService threads = Executors.newFixedThreadPool(count);
    try (Lake lake = Lake.local(Path.of(arguments[0]))) {
      Table table = lake.table(Lake.tableName(arguments[1]));
      Queue<FileScanTask> tasks = new ConcurrentLinkedQueue<>();
      try (CloseableIterable<FileScanTask> planned = table.newScan().planFiles()) {
        planned.forEach(tasks::add);
      }
      Callable<Boolean> work =
          () -> {
            new GenericReaderPeer(table, target).send(tasks);
            return true;
          };
      for (Future<Boolean> done : threads.invokeAll(Collections.nCopies(count, work))) {
        done.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  private void send(Queue<FileScanTask> tasks) throws IOException {
    try (JsonGenerator json = new JsonFactory().createGenerator(body)) {
      json.setRootValueSeparator(null);
      for (FileScanTask task = tasks.poll(); task != null; task = tasks.poll()) {
        try (CloseableIterable<Record> records = read(task)) {
          for (Record record : records) {
            write(record, json);
            if (body.size() >= BODY_BYTES) {
              post(json);
            }
          }
        }
      }
      post(json);
    }
  }

  private CloseableIterable<Record> read(FileScanTask task) {
    return Parquet.read(table.io().newInputFile(task.file()))
        .project(table.schema())
        .createReaderFunc(file -> GenericParquetReaders.buildReader(table.schema(), file))
        .reuseContainers()
        .build();
  }

  private void write(Record record, JsonGenerator json) throws IOException {
    json.writeStartObject();
    for (int i = 0; i < names.length; i++) {
      json.writeFieldName(names[i]);
      Object value = record.get(i);
      if (value == null) {
        json.writeNull();
        continue;
      }
      switch (types[i]) {
        case INTEGER -> json.writeNumber((int) value);
        case LONG -> json.writeNumber((long) value);
        case DECIMAL -> json.writeString(((BigDecimal) value).toPlainString());
        default -> json.writeString(value.toString());
      }
    }
    json.writeFieldName(DELETE_SIGN);
    json.writeNumber(0);
    json.writeEndObject();
    json.writeRaw('\n');
  }

  private void post(JsonGenerator json) throws IOException {
    json.flush();
    HttpURLConnection request = (HttpURLConnection) target.openConnection(java.net.Proxy.NO_PROXY);
    request.setRequestMethod("PUT");
    request.setRequestProperty("Expect", "100-continue");
    request.setRequestProperty("label", UUID.randomUUID().toString());
    request.setDoOutput(true);
    request.setFixedLengthStreamingMode(body.size());
    try (OutputStream out = request.getOutputStream()) {
      body.writeTo(out);
    }
    try (InputStream in = request.getInputStream()) {
      String reply = new String(in.readAllBytes(), UTF_8);
      if (!reply.contains("Success")) {
        throw new IOException(reply);
      }
    }
    body.reset();
  }
}
