package dev.sluice.simulation;

import static dev.sluice.simulation.DiskPaths.real;

import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryStream;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.spi.FileSystemProvider;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * A real folder behind {@code java.nio.file}, where each operation meets the machine's traps and
 * nothing is safe until it is synced. Each subfolder is named after its {@link Site}.
 */
final class Disk extends FileSystemProvider {
  private static final FileSystemProvider REAL = FileSystems.getDefault().provider();
  private static final Pattern ID = Pattern.compile("[0-9a-f-]{12,}");

  private final Path root;
  private final Machine machine;
  private final PageCache cache = new PageCache();
  private final DiskPaths paths = new DiskPaths(this);
  private final Set<DiskChannel> open = ConcurrentHashMap.newKeySet();

  Disk(Path root, Machine machine) {
    this.root = root;
    this.machine = machine;
  }

  /** The site's folder, as Sluice is to see it. */
  Path folder(Site site) {
    return paths.wrap(root.resolve(site.name().toLowerCase(Locale.ROOT)));
  }

  PageCache cache() {
    return cache;
  }

  void cutPower(long seed) throws IOException {
    cache.cutPower(seed, this::name);
  }

  /** The same in every replay. */
  String name(Path real) {
    return ID.matcher(root.relativize(real).toString()).replaceAll("#");
  }

  /** Closes what a command has left open, as its exit would, and returns that. */
  List<String> closeAll() throws IOException {
    List<String> left = new ArrayList<>();
    for (DiskChannel channel : open) {
      left.add(channel.toString());
      channel.close();
    }
    return left;
  }

  void closed(DiskChannel channel) {
    open.remove(channel);
  }

  void use(String operation, Path real) throws IOException {
    machine.use(site(real), operation + " " + root.relativize(real));
  }

  void fill(String operation, Path real) throws IOException {
    machine.fill(site(real), operation + " " + root.relativize(real));
  }

  boolean garbles(Path real) {
    return machine.meet(site(real), "store " + root.relativize(real), Mishap.WRONG_BIT).isPresent();
  }

  private Site site(Path real) {
    return Site.valueOf(root.relativize(real).getName(0).toString().toUpperCase(Locale.ROOT));
  }

  @Override
  public FileChannel newFileChannel(
      Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
      throws IOException {
    Path file = real(path);
    boolean creates =
        (options.contains(StandardOpenOption.CREATE)
                || options.contains(StandardOpenOption.CREATE_NEW))
            && !Files.exists(file);
    if (creates) {
      fill("create", file);
    } else {
      use("open", file);
    }
    synchronized (cache) {
      boolean existed = Files.exists(file);
      if (options.contains(StandardOpenOption.TRUNCATE_EXISTING)) {
        cache.writing(file);
      }
      DiskChannel channel =
          new DiskChannel(this, file, FileChannel.open(file, options, attributes));
      open.add(channel);
      if (!existed) {
        cache.created(file);
      }
      return channel;
    }
  }

  @Override
  public SeekableByteChannel newByteChannel(
      Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
      throws IOException {
    return newFileChannel(path, options, attributes);
  }

  @Override
  public DirectoryStream<Path> newDirectoryStream(
      Path folder, DirectoryStream.Filter<? super Path> filter) throws IOException {
    use("list", real(folder));
    List<Path> entries = new ArrayList<>();
    try (DirectoryStream<Path> found =
        Files.newDirectoryStream(real(folder), entry -> filter.accept(paths.wrap(entry)))) {
      found.forEach(entry -> entries.add(paths.wrap(entry)));
    }
    return new DirectoryStream<>() {
      @Override
      public Iterator<Path> iterator() {
        return entries.iterator();
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public void createDirectory(Path folder, FileAttribute<?>... attributes) throws IOException {
    if (!Files.exists(real(folder))) {
      fill("make", real(folder));
    }
    Files.createDirectory(real(folder), attributes);
  }

  @Override
  public void delete(Path path) throws IOException {
    Path file = real(path);
    use("delete", file);
    synchronized (cache) {
      // RocksDB syncs its own folder, out of sight.
      if (!file.getParent().endsWith(Damage.INDEX) && !file.getParent().endsWith("incoming")) {
        cache.removing(file);
      }
      Files.delete(file);
    }
  }

  @Override
  public void move(Path from, Path to, CopyOption... options) throws IOException {
    use("move", real(from));
    synchronized (cache) {
      if (Files.exists(real(from))) {
        cache.moving(real(from), real(to));
      }
      Files.move(real(from), real(to), options);
    }
  }

  @Override
  public void checkAccess(Path path, AccessMode... modes) throws IOException {
    REAL.checkAccess(real(path), modes);
  }

  @Override
  public <A extends BasicFileAttributes> A readAttributes(
      Path path, Class<A> type, LinkOption... options) throws IOException {
    return REAL.readAttributes(real(path), type, options);
  }

  @Override
  public Map<String, Object> readAttributes(Path path, String names, LinkOption... options)
      throws IOException {
    return REAL.readAttributes(real(path), names, options);
  }

  @Override
  public <V extends FileAttributeView> V getFileAttributeView(
      Path path, Class<V> type, LinkOption... options) {
    return REAL.getFileAttributeView(real(path), type, options);
  }

  @Override
  public boolean isSameFile(Path one, Path other) throws IOException {
    return REAL.isSameFile(real(one), real(other));
  }

  @Override
  public String getScheme() {
    return "simulated";
  }

  @Override
  public boolean isHidden(Path path) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FileStore getFileStore(Path path) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void copy(Path from, Path to, CopyOption... options) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void setAttribute(Path path, String name, Object value, LinkOption... options) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FileSystem newFileSystem(URI uri, Map<String, ?> settings) {
    throw new UnsupportedOperationException();
  }

  @Override
  public FileSystem getFileSystem(URI uri) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Path getPath(URI uri) {
    throw new UnsupportedOperationException();
  }
}
