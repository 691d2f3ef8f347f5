package io.spillway.jobs.soak.pressure;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

/** Local files under the scheme {@code stalling}, which cannot be created while a stall lasts. */
public final class StallingFiles implements FileSystemFactory {
  static final AtomicInteger STALLED_UPLOADS = new AtomicInteger();

  private static volatile long stallEndNanos = System.nanoTime();

  static void stallFor(int seconds) {
    stallEndNanos = System.nanoTime() + seconds * 1_000_000_000L;
  }

  @Override
  public String getScheme() {
    return "stalling";
  }

  @Override
  public FileSystem create(URI uri) {
    return new LocalFileSystem() {
      @Override
      public URI getUri() {
        return URI.create("stalling:///");
      }

      @Override
      public FSDataOutputStream create(Path path, WriteMode mode) throws IOException {
        long leftMillis = (stallEndNanos - System.nanoTime()) / 1_000_000;
        if (leftMillis > 0) {
          STALLED_UPLOADS.incrementAndGet();
          try {
            Thread.sleep(leftMillis);
          } catch (InterruptedException e) {
            throw new InterruptedIOException("The stalled upload was cancelled");
          }
        }
        return super.create(path, mode);
      }
    };
  }
}
