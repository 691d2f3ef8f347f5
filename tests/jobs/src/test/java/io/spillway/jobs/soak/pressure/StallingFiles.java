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

/** Local files under the scheme {@code stalling}, whose creation can be held up. */
public final class StallingFiles implements FileSystemFactory {
  /** For how many seconds the next file's creation stalls. That sets it back to zero. */
  static final AtomicInteger NEXT_STALL_SECONDS = new AtomicInteger();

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
        try {
          Thread.sleep(1000L * NEXT_STALL_SECONDS.getAndSet(0));
        } catch (InterruptedException e) {
          throw new InterruptedIOException("The stalled upload was cancelled");
        }
        return super.create(path, mode);
      }
    };
  }
}
