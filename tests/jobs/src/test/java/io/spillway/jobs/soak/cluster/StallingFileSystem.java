package io.spillway.jobs.soak.cluster;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Paths;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalDataInputStream;
import org.apache.flink.core.fs.local.LocalDataOutputStream;
import org.apache.flink.core.fs.local.LocalFileSystem;

/**
 * The local file system, with streams that a {@link Stall} can stop. It takes over the scheme
 * {@code file} because that is the one by which local recovery reads.
 */
final class StallingFileSystem extends LocalFileSystem {
  /** The setting that names the directory of the stalls' files. */
  static final String DIRECTORY = "stalling.dir";

  private final Stall reads;
  private final Stall writes;

  /** A restore has many streams, so they count together. */
  private final AtomicLong readSinceArmed = new AtomicLong();

  private StallingFileSystem(String directory) {
    reads = Stall.ofReads(Paths.get(directory));
    writes = Stall.ofWrites(Paths.get(directory));
  }

  @Override
  public FSDataInputStream open(Path file) throws IOException {
    long stallAt = reads.position();
    AtomicLong bytesRead = stallAt == Long.MAX_VALUE ? new AtomicLong() : readSinceArmed;
    if (stallAt == Long.MAX_VALUE) {
      readSinceArmed.set(0);
    }
    return new LocalDataInputStream(pathToFile(file)) {
      private volatile boolean closed;

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        if (bytesRead.get() >= stallAt) {
          reads.suffer(() -> closed);
        }
        int count = super.read(bytes, offset, length);
        bytesRead.addAndGet(count);
        return count;
      }

      @Override
      public void close() throws IOException {
        closed = true;
        super.close();
      }
    };
  }

  @Override
  public FSDataOutputStream create(Path file, WriteMode mode) throws IOException {
    long stallAt = writes.position();
    super.create(file, mode).close();
    return new LocalDataOutputStream(pathToFile(file)) {
      private volatile boolean closed;

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        if (getPos() >= stallAt) {
          writes.suffer(() -> closed);
        }
        super.write(bytes, offset, length);
      }

      @Override
      public void close() throws IOException {
        closed = true;
        super.close();
      }
    };
  }

  /** What Flink finds in the jar. */
  public static final class Factory implements FileSystemFactory {
    private String directory;

    @Override
    public void configure(Configuration config) {
      directory = config.getString(DIRECTORY, null);
    }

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
      return directory == null ? getSharedInstance() : new StallingFileSystem(directory);
    }
  }
}
