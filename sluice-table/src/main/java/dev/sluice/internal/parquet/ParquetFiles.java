package dev.sluice.internal.parquet;

import java.io.IOException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/** Iceberg's files as parquet-java wants them. Iceberg's own adapters are not public. */
final class ParquetFiles {
  private ParquetFiles() {}

  static org.apache.parquet.io.OutputFile output(PositionOutputStream out) {
    org.apache.parquet.io.PositionOutputStream stream =
        new org.apache.parquet.io.DelegatingPositionOutputStream(out) {
          @Override
          public long getPos() throws IOException {
            return out.getPos();
          }
        };
    return new org.apache.parquet.io.OutputFile() {
      @Override
      public org.apache.parquet.io.PositionOutputStream create(long blockSizeHint) {
        return stream;
      }

      @Override
      public org.apache.parquet.io.PositionOutputStream createOrOverwrite(long blockSizeHint) {
        return stream;
      }

      @Override
      public boolean supportsBlockSize() {
        return false;
      }

      @Override
      public long defaultBlockSize() {
        return 0;
      }
    };
  }

  static org.apache.parquet.io.InputFile input(InputFile file) {
    return new org.apache.parquet.io.InputFile() {
      @Override
      public long getLength() {
        return file.getLength();
      }

      @Override
      public org.apache.parquet.io.SeekableInputStream newStream() {
        SeekableInputStream in = file.newStream();
        return new org.apache.parquet.io.DelegatingSeekableInputStream(in) {
          @Override
          public long getPos() throws IOException {
            return in.getPos();
          }

          @Override
          public void seek(long position) throws IOException {
            in.seek(position);
          }
        };
      }

      @Override
      public String toString() {
        return file.location();
      }
    };
  }
}
