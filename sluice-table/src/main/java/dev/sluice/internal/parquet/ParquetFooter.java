package dev.sluice.internal.parquet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.TooLarge;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.EncryptionAlgorithm;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * What the footer of anyone's Parquet file says, less the statistics, which can be most of it.
 *
 * @param properties those with short values
 */
public record ParquetFooter(
    MessageType schema, Map<String, String> properties, String createdBy, List<Group> groups) {
  private static final int TAIL = 8;
  private static final int LONGEST_PROPERTY = 256;

  /** Each has up to a megabyte with most writers. */
  private static final int PAGE_AND_DICTIONARY = 2 << 20;

  /** A row group, with a chunk for each primitive column. */
  public record Group(long rows, List<Chunk> chunks) {}

  /**
   * @param values how many levels it has
   * @param plainBytes its size before compression
   * @param allNull whether its statistics say that none has a value
   */
  record Chunk(
      long start, long values, long plainBytes, CompressionCodecName codec, boolean allNull) {}

  /** The most that a file may have. */
  public record Limits(long footerBytes, int leaves, int depth) {
    /** For a table's own files, whose schema was accepted when they were written. */
    static final Limits NONE = new Limits(Long.MAX_VALUE, Integer.MAX_VALUE, Short.MAX_VALUE);
  }

  public long rows() {
    return groups.stream().mapToLong(Group::rows).sum();
  }

  /** About how much memory a reader of every column holds: a page and a dictionary of each. */
  public long readerBytes() {
    return groups.stream()
        .mapToLong(
            group ->
                group.chunks().stream()
                    .mapToLong(chunk -> Math.min(chunk.plainBytes(), PAGE_AND_DICTIONARY) * 5 / 4)
                    .sum())
        .max()
        .orElse(0);
  }

  /** Whether the statistics say that a primitive column has no value. */
  public boolean isAllNull(int leaf) {
    return groups.stream().allMatch(group -> group.chunks().get(leaf).allNull());
  }

  public static ParquetFooter read(InputFile file, Limits limits) throws IOException {
    try (SeekableInputStream in = file.newStream()) {
      long length = footerLength(in, file.getLength());
      if (length > limits.footerBytes()) {
        throw TooLarge.forMemory("a footer", length);
      }
      in.seek(file.getLength() - TAIL - length);
      Gatherer found = new Gatherer();
      Util.readFileMetaData(new BufferedInputStream(in), found);
      return found.footer(limits);
    }
  }

  private static long footerLength(SeekableInputStream in, long fileLength) throws IOException {
    in.seek(Math.max(0, fileLength - TAIL));
    byte[] tail = in.readNBytes(TAIL);
    String mark = tail.length < TAIL ? "" : new String(tail, Integer.BYTES, 4, ISO_8859_1);
    if (mark.equals("PARE")) {
      throw new IOException("it is encrypted");
    } else if (!mark.equals("PAR1")
        || Integer.toUnsignedLong(Bytes.readInt(tail, 0)) > fileLength - TAIL - 4) {
      throw new IOException(
          "it does not end as Parquet does, so it was cut short, compressed as a whole, or is"
              + " something else");
    }
    return Integer.toUnsignedLong(Bytes.readInt(tail, 0));
  }

  private static final class Gatherer extends Util.FileMetaDataConsumer {
    private final Map<String, String> properties = new HashMap<>();
    private final List<Group> groups = new ArrayList<>();
    private List<SchemaElement> elements = List.of();
    private String createdBy = "";
    private @Nullable String problem;

    @Override
    public void setVersion(int version) {}

    /** The row groups say how many rows there are. Some writers leave this 0. */
    @Override
    public void setNumRows(long rows) {}

    @Override
    public void setSchema(List<SchemaElement> schema) {
      elements = schema;
    }

    @Override
    public void setCreatedBy(String writer) {
      createdBy = writer;
    }

    @Override
    public void addKeyValueMetaData(KeyValue pair) {
      boolean kept = pair.isSetValue() && pair.getValue().length() <= LONGEST_PROPERTY;
      properties.put(pair.getKey(), kept ? pair.getValue() : "");
    }

    @Override
    public void setEncryptionAlgorithm(EncryptionAlgorithm algorithm) {
      problem = "it is encrypted";
    }

    @Override
    public void setFooterSigningKeyMetadata(byte[] key) {}

    @Override
    public void addRowGroup(RowGroup group) {
      List<Chunk> chunks = new ArrayList<>(group.getColumnsSize());
      for (ColumnChunk chunk : group.getColumns()) {
        ColumnMetaData column = chunk.getMeta_data();
        if (column == null || (chunk.isSetFile_path() && !chunk.getFile_path().isEmpty())) {
          problem = "its values are in other files";
          return;
        }
        CompressionCodecName codec = CompressionCodecName.fromParquet(column.getCodec());
        long dictionary = column.getDictionary_page_offset();
        long data = column.getData_page_offset();
        chunks.add(
            new Chunk(
                dictionary > 0 && (dictionary < data || data == 0) ? dictionary : data,
                column.getNum_values(),
                column.getTotal_uncompressed_size(),
                codec,
                column.isSetStatistics()
                    && column.getStatistics().isSetNull_count()
                    && column.getStatistics().getNull_count() == column.getNum_values()));
      }
      groups.add(new Group(group.getNum_rows(), chunks));
    }

    ParquetFooter footer(Limits limits) throws IOException {
      if (problem != null) {
        throw new IOException(problem);
      }
      checkSchema(limits);
      MessageType schema =
          new ParquetMetadataConverter()
              .fromParquetMetadata(new FileMetaData(1, elements, 0, List.of()))
              .getFileMetaData()
              .getSchema();
      int leaves = schema.getPaths().size();
      if (groups.stream().anyMatch(group -> group.rows() < 0 || group.chunks().size() != leaves)) {
        throw new IOException("a row group has other columns than the schema");
      }
      return new ParquetFooter(schema, properties, createdBy, groups);
    }

    /** Before anything recurses into it. A list takes two of Parquet's levels. */
    private void checkSchema(Limits limits) throws TooLarge {
      Deque<Integer> childrenLeft = new ArrayDeque<>();
      int leaves = 0;
      for (SchemaElement element : elements) {
        while (!childrenLeft.isEmpty() && childrenLeft.peek() <= 0) {
          childrenLeft.pop();
        }
        if (!childrenLeft.isEmpty()) {
          childrenLeft.push(childrenLeft.pop() - 1);
        }
        if (element.isSetType()) {
          leaves++;
        } else {
          childrenLeft.push(element.getNum_children());
        }
        if (leaves > limits.leaves()) {
          throw TooLarge.columns(limits.leaves());
        } else if (childrenLeft.size() > 2 * limits.depth() + 1) {
          throw TooLarge.depth(limits.depth());
        }
      }
    }
  }
}
