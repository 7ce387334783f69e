package dev.sluice.ingest.internal.files;

import dev.sluice.SluiceException;
import dev.sluice.changes.internal.ChangeTag;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.CellWriter;
import dev.sluice.internal.csv.CsvBlock;
import dev.sluice.internal.csv.CsvHeader;
import dev.sluice.internal.csv.CsvSplitter;
import dev.sluice.internal.csv.CsvSyntax;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Failures;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.zip.Checksum;
import org.jspecify.annotations.Nullable;

/** The records of CSV. */
final class CsvRows implements InputRecords, InputRow {
  private static final long SAMPLE = 32 << 20;

  private final Text text;
  private final CsvHeader header;
  private final Decoders decoders;
  private final RowLimit limit;
  private final BlockQueue blocks;
  private BlockRows rows;
  private @Nullable CsvColumns columns;

  CsvRows(Text text, CsvHeader header, RowLimit limit, Decoders decoders) {
    this.text = text;
    this.header = header;
    this.limit = limit;
    this.decoders = decoders;
    this.blocks = new BlockQueue(text, header, limit, decoders.helper);
    this.rows = blocks.current();
  }

  @Override
  public boolean next() throws IOException {
    while (!rows.next()) {
      if (!blocks.advance(columns)) {
        return false;
      }
      rows = blocks.current();
    }
    if (rows.end() - rows.start() > limit.bytes()) {
      throw limit.exceeded(text.name(), rows.line(), false);
    }
    return true;
  }

  @Override
  public long line() {
    return rows.line();
  }

  @Override
  public long offset() {
    return rows.offset();
  }

  @Override
  public long checksum(Checksum crc) {
    crc.update(rows.text(), rows.start(), rows.end() - rows.start());
    return crc.getValue();
  }

  @Override
  public Ending ending() {
    return rows.ending();
  }

  @Override
  public boolean isHeader() {
    return rows.line() <= header.line();
  }

  @Override
  public void send(Position position) {
    if (!isHeader()) {
      decoders.tagged.accept(position, this);
    }
  }

  @Override
  public ChangeTag scan() {
    return rows.scan();
  }

  @Override
  public CellWriter encode(Buffer cells) {
    if (columns == null) {
      columns = Failures.explaining(() -> decoders.columns(text.name(), header, this::sample));
    }
    rows.encode(columns, cells);
    return columns.writer();
  }

  private void sample(Consumer<CsvBlock> reader) throws IOException {
    reader.accept(rows.block());
    Path file = text.file();
    if (file == null) {
      return;
    }
    try (InputStream again =
        decoders.settings.text(new FileInputStream(file.toFile()), text.name())) {
      CsvSplitter splitter =
          new CsvSplitter(again, text.name(), CsvSyntax.standard(header.delimiter()), limit);
      Buffer room = new Buffer(BlockQueue.BLOCK);
      CsvBlock next;
      for (long seen = 0;
          seen < SAMPLE && (next = splitter.next(BlockQueue.BLOCK, room, () -> room)) != null;
          seen += room.size()) {
        reader.accept(next);
      }
    } catch (SluiceException e) {
      // It is reported when its turn comes.
    }
  }

  @Override
  public String place() {
    return text.name() + ", line " + rows.line();
  }

  @Override
  public byte[] bytes() {
    return Arrays.copyOfRange(rows.text(), rows.start(), rows.end());
  }
}
