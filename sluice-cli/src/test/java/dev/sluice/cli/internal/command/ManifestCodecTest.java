package dev.sluice.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Random;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DeflateCodec;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ManifestCodecTest {
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 200_000})
  void hasTheSameBytesAsAvro(int size) throws IOException {
    Random random = new Random(size);
    byte[] bytes = new byte[size + 3];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) random.nextInt(5);
    }
    ByteBuffer block = ByteBuffer.wrap(bytes, 2, size);
    ByteBuffer avros = new DeflateCodec(9).compress(block);

    assertThat(new ManifestCodec(9).compress(block)).isEqualTo(avros);
    assertThat(new ManifestCodec(9).decompress(avros)).isEqualTo(block);
  }

  @ParameterizedTest
  @CsvSource({"gzip, deflate", "zstd, zstandard", "uncompressed, null"})
  void aTablesOwnChoiceStands(String property, String codec) throws IOException {
    ManifestCodec.install();
    try (InMemoryCatalog catalog = new InMemoryCatalog()) {
      TableIdentifier name = TableIdentifier.of("shop", "orders");
      catalog.initialize("lake", Map.of());
      catalog.createNamespace(name.namespace());
      Table table =
          catalog
              .buildTable(
                  name, new Schema(Types.NestedField.required(1, "id", Types.LongType.get())))
              .withProperty(TableProperties.MANIFEST_COMPRESSION, property)
              .create();
      table
          .newAppend()
          .appendFile(
              DataFiles.builder(table.spec())
                  .withPath("a.parquet")
                  .withRecordCount(1)
                  .withFileSizeInBytes(1)
                  .build())
          .commit();

      String manifest = table.currentSnapshot().allManifests(table.io()).get(0).path();
      try (DataFileStream<Object> entries =
          new DataFileStream<>(
              table.io().newInputFile(manifest).newStream(), new GenericDatumReader<>())) {
        assertThat(entries.getMetaString("avro.codec")).isEqualTo(codec);
        assertThat(entries.next()).asString().contains("a.parquet");
      }
    }
  }
}
