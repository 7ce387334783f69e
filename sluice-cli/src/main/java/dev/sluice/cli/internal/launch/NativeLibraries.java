package dev.sluice.cli.internal.launch;

import static dev.sluice.cli.internal.launch.JvmPlan.property;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import com.github.luben.zstd.util.ZstdVersion;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.rocksdb.util.Environment;

/**
 * Unpacks the drivers' native libraries into a {@link Cache}, and points the drivers there. Left to
 * themselves they unpack them at each start, and a kill leaves the copies behind. They still do so
 * on a platform that is not known here.
 */
final class NativeLibraries {
  /**
   * DuckDB's driver unpacks any library that its jar holds, and otherwise looks beside the jar. So
   * a copy of the jar without libraries takes its place.
   */
  private static final String DUCKDB_JAR = "duckdb.jar";

  private static final String DUCKDB_ORIGINAL = "duckdb_jdbc-";
  private static final String DUCKDB_LIBRARY = "libduckdb_java.so_";

  private NativeLibraries() {}

  static List<String> options(Path folder, String otherFolders) {
    return List.of(
        property("org.sqlite.lib.path", folder),
        property("org.xerial.snappy.lib.path", folder),
        property("java.library.path", folder + File.pathSeparator + otherFolders));
  }

  static List<String> classPath(Path folder, List<String> jars) {
    List<String> path = new ArrayList<>();
    Path duckDb = folder.resolve(DUCKDB_JAR);
    for (String jar : jars) {
      path.add(isDuckDb(jar) && Files.exists(duckDb) ? duckDb.toString() : jar);
    }
    return path;
  }

  private static boolean isDuckDb(String jar) {
    return new File(jar).getName().contains(DUCKDB_ORIGINAL);
  }

  /** Returns the names of the files. */
  static List<String> unpack(Path folder, List<String> jars) throws IOException {
    List<String> names = new ArrayList<>();
    for (Map.Entry<String, String> library : resourcesByName().entrySet()) {
      try (InputStream in = ClassLoader.getSystemResourceAsStream(library.getValue())) {
        if (in != null) {
          names.add(write(folder, library.getKey(), in::transferTo));
        }
      }
    }
    if (names.stream().anyMatch(name -> name.startsWith(DUCKDB_LIBRARY))) {
      for (String jar : jars) {
        if (isDuckDb(jar)) {
          names.add(write(folder, DUCKDB_JAR, out -> copyWithoutLibraries(jar, out)));
        }
      }
    }
    return names;
  }

  /** Where the jars keep this platform's libraries, by the names that the drivers look for. */
  private static Map<String, String> resourcesByName() {
    boolean mac = System.getProperty("os.name").startsWith("Mac");
    String arch = System.getProperty("os.arch");
    if (!(mac || System.getProperty("os.name").equals("Linux"))
        || !Set.of("amd64", "x86_64", "aarch64").contains(arch)) {
      return Map.of();
    }
    boolean arm = arch.equals("aarch64");
    String xerialOs = mac ? "Mac" : "Linux";
    String xerialArch = arm ? "/aarch64/" : "/x86_64/";
    String musl = !mac && Environment.isMuslLibc() ? "-Musl" : "";
    String plain = (mac ? "darwin/" : "linux/") + arch + "/";
    String sqlite = System.mapLibraryName("sqlitejdbc");
    String snappy = System.mapLibraryName("snappyjava");
    String zstd = System.mapLibraryName("zstd-jni-" + ZstdVersion.VERSION);
    String lz4 = System.mapLibraryName("lz4-java");
    String rocksDb = System.mapLibraryName("rocksdbjni");
    String duckDb = DUCKDB_LIBRARY + (mac ? "macos_" : "linux_") + (arm ? "arm64" : "amd64");
    return Map.of(
        sqlite, "org/sqlite/native/" + xerialOs + musl + xerialArch + sqlite,
        snappy, "org/xerial/snappy/native/" + xerialOs + xerialArch + snappy,
        zstd, plain + zstd,
        lz4, "net/jpountz/util/" + plain + lz4,
        rocksDb, Environment.getJniLibraryFileName("rocksdb"),
        duckDb, duckDb);
  }

  private static void copyWithoutLibraries(String jar, OutputStream out) throws IOException {
    try (ZipFile original = new ZipFile(jar);
        ZipOutputStream copy = new ZipOutputStream(out)) {
      for (ZipEntry entry : Collections.list(original.entries())) {
        if (!entry.getName().startsWith(DUCKDB_LIBRARY)) {
          copy.putNextEntry(new ZipEntry(entry.getName()));
          original.getInputStream(entry).transferTo(copy);
        }
      }
    }
  }

  private interface Contents {
    void writeTo(OutputStream out) throws IOException;
  }

  /** A file that is there is whole, and a class archive may depend on its time. */
  private static String write(Path folder, String name, Contents contents) throws IOException {
    if (!Files.exists(folder.resolve(name))) {
      Path partial = folder.resolve("partial");
      Files.deleteIfExists(partial);
      try (OutputStream out =
          Channels.newOutputStream(
              Files.newByteChannel(
                  partial,
                  Set.of(CREATE_NEW, WRITE),
                  PosixFilePermissions.asFileAttribute(PrivateFolders.permissions())))) {
        contents.writeTo(out);
      }
      Cache.publish(partial, folder.resolve(name));
    }
    return name;
  }
}
