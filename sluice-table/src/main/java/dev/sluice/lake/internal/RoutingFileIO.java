package dev.sluice.lake.internal;

import dev.sluice.ErrorCode;
import dev.sluice.internal.io.Failures;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.jspecify.annotations.Nullable;

/**
 * Reaches a file by the scheme of its location: on the local disk, or through Iceberg's client for
 * S3.
 */
public final class RoutingFileIO implements FileIO, SupportsStorageCredentials {
  private static final long serialVersionUID = 1L;
  private static final Pattern IN_S3 = Pattern.compile("s3[an]?://");

  private final LocalFileIO local = new LocalFileIO();
  private final HashMap<String, String> properties = new HashMap<>();
  private final ArrayList<StorageCredential> credentials = new ArrayList<>();
  private transient @Nullable FileIO s3;
  private transient volatile boolean admitted;

  @Override
  public void initialize(Map<String, String> given) {
    properties.putAll(given);
  }

  @Override
  public Map<String, String> properties() {
    return Collections.unmodifiableMap(properties);
  }

  @Override
  public synchronized void setCredentials(List<StorageCredential> vended) {
    credentials.clear();
    credentials.addAll(vended);
    s3 = null;
  }

  @Override
  public synchronized List<StorageCredential> credentials() {
    return List.copyOf(credentials);
  }

  synchronized FileIO of(String location) {
    if (!IN_S3.matcher(location).lookingAt()) {
      return local;
    } else if (s3 == null) {
      s3 =
          CatalogUtil.loadFileIO(
              "org.apache.iceberg.aws.s3.S3FileIO", properties, null, credentials);
    }
    return s3;
  }

  @Override
  public InputFile newInputFile(String location) {
    InputFile file = of(location).newInputFile(location);
    if (!admitted && location.endsWith(".metadata.json") && IN_S3.matcher(location).lookingAt()) {
      try {
        admitted = file.exists();
      } catch (RuntimeException e) {
        // Iceberg would ask for a minute and a half, for any failure but this.
        throw Failures.explain(e).code().kind() == ErrorCode.Kind.FAILED
            ? e
            : new NotFoundException(e, "Cannot read %s", location);
      }
    }
    return file;
  }

  @Override
  public InputFile newInputFile(String location, long length) {
    return of(location).newInputFile(location, length);
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return of(location).newOutputFile(location);
  }

  @Override
  public void deleteFile(String location) {
    of(location).deleteFile(location);
  }

  @Override
  public synchronized void close() {
    if (s3 != null) {
      s3.close();
      s3 = null;
    }
  }
}
