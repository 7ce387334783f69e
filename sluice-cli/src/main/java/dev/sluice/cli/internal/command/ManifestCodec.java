package dev.sluice.cli.internal.command;

import static org.apache.iceberg.TableProperties.AVRO_COMPRESSION;
import static org.apache.iceberg.TableProperties.AVRO_COMPRESSION_DEFAULT;
import static org.apache.iceberg.TableProperties.AVRO_COMPRESSION_LEVEL;

import java.io.IOException;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterOutputStream;
import org.apache.avro.file.Codec;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.util.NonCopyingByteArrayOutputStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.InternalData;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.avro.InternalReader;
import org.apache.iceberg.avro.InternalWriter;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * Compresses Iceberg's manifests to the same bytes as Avro's {@code deflate} codec, and frees
 * zlib's memory after each block.
 *
 * <p>Avro's codec leaves that to the garbage collector: 256 KiB outside the heap for each manifest
 * that is written, and 40 KiB for each that is read. The collector does not see this memory, so
 * with many tables and commits any amount of it can be waiting.
 */
final class ManifestCodec extends Codec {
  private static final int FIRST_BUFFER_BYTES = 8 << 10;

  /** Iceberg's own default. */
  private static final String DEFAULT_LEVEL = "9";

  private static boolean installed;

  private final int level;

  ManifestCodec(int level) {
    this.level = level;
  }

  /** This changes Avro and Iceberg for the whole process, so the library does not do it. */
  static synchronized void install() {
    if (!installed) {
      CodecFactory.addCodec(DataFileConstants.DEFLATE_CODEC, factory(Deflater.DEFAULT_COMPRESSION));
      reflecting(() -> new Writers().register());
      installed = true;
    }
  }

  private static CodecFactory factory(int level) {
    return new CodecFactory() {
      @Override
      protected Codec createInstance() {
        return new ManifestCodec(level);
      }
    };
  }

  @Override
  public String getName() {
    return DataFileConstants.DEFLATE_CODEC;
  }

  @Override
  @SuppressWarnings("ByteBufferBackingArray") // Avro's blocks are on the heap.
  public ByteBuffer compress(ByteBuffer block) throws IOException {
    NonCopyingByteArrayOutputStream bytes = new NonCopyingByteArrayOutputStream(FIRST_BUFFER_BYTES);
    Deflater zlib = new Deflater(level, /* nowrap= */ true);
    try (DeflaterOutputStream out = new DeflaterOutputStream(bytes, zlib)) {
      out.write(block.array(), computeOffset(block), block.remaining());
    } finally {
      zlib.end();
    }
    return bytes.asByteBuffer();
  }

  @Override
  @SuppressWarnings("ByteBufferBackingArray")
  public ByteBuffer decompress(ByteBuffer block) throws IOException {
    NonCopyingByteArrayOutputStream bytes =
        NonCopyingByteArrayOutputStream.capacityLimitedOutputStream(FIRST_BUFFER_BYTES);
    Inflater zlib = new Inflater(/* nowrap= */ true);
    try (InflaterOutputStream out = new InflaterOutputStream(bytes, zlib)) {
      out.write(block.array(), computeOffset(block), block.remaining());
    } finally {
      zlib.end();
    }
    return bytes.asByteBuffer();
  }

  /** To Avro, codecs are equal if each can read the other's blocks. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ManifestCodec;
  }

  @Override
  public int hashCode() {
    return getName().hashCode();
  }

  private interface Reflection<T> {
    T call() throws ReflectiveOperationException;
  }

  private static <T> T reflecting(Reflection<T> reflection) {
    try {
      return reflection.call();
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof RuntimeException own ? own : new IllegalStateException(e);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the release of Iceberg that Sluice was built with", e);
    }
  }

  /** Iceberg's writers of manifests take a codec only through members that are not public. */
  private static final class Writers {
    private final Class<?> context = Class.forName(Avro.WriteBuilder.class.getName() + "$Context");
    private final Constructor<?> contextWith = context.getDeclaredConstructor(CodecFactory.class);
    private final Method usualContext = context.getDeclaredMethod("dataContext", Map.class);
    private final Method setContext =
        Avro.WriteBuilder.class.getDeclaredMethod("createContextFunc", Function.class);
    private final Method register =
        InternalData.class.getDeclaredMethod(
            "register", FileFormat.class, Function.class, Function.class);

    Writers() throws ReflectiveOperationException {
      AccessibleObject.setAccessible(
          new AccessibleObject[] {contextWith, usualContext, setContext, register}, true);
    }

    Object register() throws ReflectiveOperationException {
      Function<OutputFile, InternalData.WriteBuilder> writers = this::writer;
      Function<InputFile, InternalData.ReadBuilder> readers =
          file -> Avro.read(file).createResolvingReader(InternalReader::create);
      return register.invoke(null, FileFormat.AVRO, writers, readers);
    }

    private Avro.WriteBuilder writer(OutputFile file) {
      Avro.WriteBuilder writer = Avro.write(file).createWriterFunc(InternalWriter::create);
      Function<Map<String, String>, Object> contexts =
          settings -> reflecting(() -> contextFor(settings));
      reflecting(() -> setContext.invoke(writer, contexts));
      return writer;
    }

    private Object contextFor(Map<String, String> settings) throws ReflectiveOperationException {
      if (!settings
          .getOrDefault(AVRO_COMPRESSION, AVRO_COMPRESSION_DEFAULT)
          .equalsIgnoreCase("gzip")) {
        return usualContext.invoke(null, settings);
      }
      String level =
          Objects.requireNonNullElse(settings.get(AVRO_COMPRESSION_LEVEL), DEFAULT_LEVEL);
      return contextWith.newInstance(factory(Integer.parseInt(level)));
    }
  }
}
