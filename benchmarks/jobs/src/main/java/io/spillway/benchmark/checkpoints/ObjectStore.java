package io.spillway.benchmark.checkpoints;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalDataInputStream;
import org.apache.flink.core.fs.local.LocalDataOutputStream;
import org.apache.flink.core.fs.local.LocalFileSystem;

/**
 * The local file system, as slow as an object store while it is switched on: a read waits 30 ms for
 * its first byte and again after each seek, a write waits as long for its end, and a stream carries
 * 80 MB a second. It takes over the scheme {@code file}, so that one checkpoint can be read at both
 * speeds.
 */
public final class ObjectStore extends LocalFileSystem {
  private static final long LATENCY_NANOS = TimeUnit.MILLISECONDS.toNanos(30);
  private static final double NANOS_PER_BYTE = 1e9 / 80e6;

  /** What a stream may have in its socket's buffer, as the time that this takes to pass. */
  private static final long BUFFERED_NANOS = TimeUnit.MILLISECONDS.toNanos(4);

  private static volatile boolean isOn;

  private ObjectStore() {}

  static void switchOn() {
    isOn = true;
  }

  @Override
  public FSDataInputStream open(Path file) throws IOException {
    if (!isSlow(file)) {
      return super.open(file);
    }
    return new LocalDataInputStream(pathToFile(file)) {
      private final Pace pace = new Pace();
      private boolean needsRequest = true;

      @Override
      public void seek(long position) throws IOException {
        needsRequest |= position != getPos();
        super.seek(position);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        if (needsRequest) {
          needsRequest = false;
          Pace.sleepUntil(System.nanoTime() + LATENCY_NANOS);
        }
        int count = super.read(bytes, offset, length);
        pace.carry(Math.max(0, count));
        return count;
      }
    };
  }

  @Override
  public FSDataOutputStream create(Path file, WriteMode mode) throws IOException {
    FSDataOutputStream local = super.create(file, mode);
    if (!isSlow(file)) {
      return local;
    }
    local.close();
    return new LocalDataOutputStream(pathToFile(file)) {
      private final Pace pace = new Pace();

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        super.write(bytes, offset, length);
        pace.carry(length);
      }

      @Override
      public void close() throws IOException {
        Pace.sleepUntil(System.nanoTime() + LATENCY_NANOS);
        super.close();
      }
    };
  }

  /** The backends' working files stay on the local disk. */
  private static boolean isSlow(Path file) {
    return isOn && file.getPath().contains("/" + DrivenJob.CHECKPOINTS + "/");
  }

  private static final class Pace {
    private long doneAtNanos = System.nanoTime();

    void carry(int bytes) throws InterruptedIOException {
      doneAtNanos =
          Math.max(doneAtNanos, System.nanoTime() - BUFFERED_NANOS)
              + (long) (bytes * NANOS_PER_BYTE);
      if (doneAtNanos - System.nanoTime() > BUFFERED_NANOS / 2) {
        sleepUntil(doneAtNanos);
      }
    }

    static void sleepUntil(long nanos) throws InterruptedIOException {
      try {
        TimeUnit.NANOSECONDS.sleep(nanos - System.nanoTime());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
    }
  }

  /** What Flink finds on the class path. */
  public static final class Factory implements FileSystemFactory {
    @Override
    public String getScheme() {
      return "file";
    }

    @Override
    public int getPriority() {
      return 1;
    }

    @Override
    public FileSystem create(URI unused) {
      return new ObjectStore();
    }
  }
}
