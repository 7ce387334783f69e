package dev.sluice.changes;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** Counts the bytes that are read from each file. */
final class CountingFileIO implements FileIO {
  private final FileIO io;
  private final Map<String, Long> bytes = new ConcurrentHashMap<>();

  CountingFileIO(FileIO io) {
    this.io = io;
  }

  /** The table as it is now, read through this. */
  Table view(Table table) {
    TableMetadata metadata = ((HasTableOperations) table).operations().current();
    return new BaseTable(new StaticTableOperations(metadata, this), table.name());
  }

  long bytesRead(String location) {
    return bytes.getOrDefault(location, 0L);
  }

  /** The data and delete files that anything was read from. */
  List<String> filesRead() {
    return bytes.keySet().stream().filter(location -> location.contains("/data/")).toList();
  }

  @Override
  public InputFile newInputFile(String location) {
    InputFile file = io.newInputFile(location);
    return new InputFile() {
      @Override
      public long getLength() {
        return file.getLength();
      }

      @Override
      public SeekableInputStream newStream() {
        return counting(location, file.newStream());
      }

      @Override
      public String location() {
        return location;
      }

      @Override
      public boolean exists() {
        return file.exists();
      }
    };
  }

  private SeekableInputStream counting(String location, SeekableInputStream in) {
    return new SeekableInputStream() {
      @Override
      public long getPos() throws IOException {
        return in.getPos();
      }

      @Override
      public void seek(long position) throws IOException {
        in.seek(position);
      }

      @Override
      public int read() throws IOException {
        bytes.merge(location, 1L, Long::sum);
        return in.read();
      }

      @Override
      public int read(byte[] target, int from, int length) throws IOException {
        int count = in.read(target, from, length);
        bytes.merge(location, (long) Math.max(0, count), Long::sum);
        return count;
      }

      @Override
      public void close() throws IOException {
        in.close();
      }
    };
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return io.newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    io.deleteFile(location);
  }
}
