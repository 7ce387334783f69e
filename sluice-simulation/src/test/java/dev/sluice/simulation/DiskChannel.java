package dev.sluice.simulation;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;

/** An open file or folder of a {@link Disk}. */
final class DiskChannel extends FileChannel {
  private final Disk disk;
  private final Path path;
  private final FileChannel real;

  DiskChannel(Disk disk, Path path, FileChannel real) {
    this.disk = disk;
    this.path = path;
    this.real = real;
  }

  @Override
  public int read(ByteBuffer target) throws IOException {
    disk.use("read", path);
    return real.read(target);
  }

  @Override
  public int read(ByteBuffer target, long position) throws IOException {
    disk.use("read", path);
    return real.read(target, position);
  }

  @Override
  public int write(ByteBuffer source) throws IOException {
    return write(source, real::write);
  }

  @Override
  public int write(ByteBuffer source, long position) throws IOException {
    return write(source, bytes -> real.write(bytes, position));
  }

  private interface Write {
    int of(ByteBuffer bytes) throws IOException;
  }

  /** Takes half of a large write at a time, as a disk may, so that a failure can tear it. */
  private int write(ByteBuffer source, Write write) throws IOException {
    disk.fill("write", path);
    boolean isFirstPart = source.position() == 0 && source.remaining() > 16;
    byte[] part = new byte[isFirstPart ? source.remaining() / 2 : source.remaining()];
    source.get(part);
    if (part.length > 0 && disk.garbles(path)) {
      part[part.length * 2 / 3] ^= 1;
    }
    synchronized (disk.cache()) {
      disk.cache().writing(path);
      return write.of(ByteBuffer.wrap(part));
    }
  }

  @Override
  public FileChannel truncate(long size) throws IOException {
    disk.use("truncate", path);
    synchronized (disk.cache()) {
      disk.cache().writing(path);
      real.truncate(size);
    }
    return this;
  }

  @Override
  public void force(boolean metadata) throws IOException {
    disk.use("sync", path);
    disk.cache().sync(path);
  }

  @Override
  public long position() throws IOException {
    return real.position();
  }

  @Override
  public FileChannel position(long position) throws IOException {
    real.position(position);
    return this;
  }

  @Override
  public long size() throws IOException {
    return real.size();
  }

  @Override
  public FileLock tryLock(long position, long size, boolean shared) throws IOException {
    return real.tryLock(position, size, shared);
  }

  @Override
  protected void implCloseChannel() throws IOException {
    disk.closed(this);
    real.close();
  }

  @Override
  public String toString() {
    return path.toString();
  }

  @Override
  public FileLock lock(long position, long size, boolean shared) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long read(ByteBuffer[] targets, int from, int count) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long write(ByteBuffer[] sources, int from, int count) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long transferTo(long position, long count, WritableByteChannel target) {
    throw new UnsupportedOperationException();
  }

  @Override
  public long transferFrom(ReadableByteChannel source, long position, long count) {
    throw new UnsupportedOperationException();
  }

  @Override
  public MappedByteBuffer map(MapMode mode, long position, long size) {
    throw new UnsupportedOperationException();
  }
}
