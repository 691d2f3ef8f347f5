package io.spillway.format;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's stream: buffered, since serializers read numbers byte by byte, and closed when the
 * task is cancelled.
 */
@Internal
public final class RestoreStream extends FSDataInputStream {
  private static final int BUFFER_BYTES = 64 << 10;

  private final StreamStateHandle handle;
  private final CloseableRegistry cancellation;
  private final byte[] buffer = new byte[BUFFER_BYTES];

  /** Null until it is needed, and while it is given back. */
  private @Nullable FSDataInputStream source;

  /** Where in the source the buffer starts. */
  private long start;

  private int position;
  private int limit;

  /** It opens nothing before its first read. */
  public RestoreStream(StreamStateHandle handle, CloseableRegistry cancellation) {
    this.handle = handle;
    this.cancellation = cancellation;
  }

  @Override
  public int read() throws IOException {
    return position < limit || refill() ? buffer[position++] & 0xff : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    if (position == limit && length >= BUFFER_BYTES) {
      int count = advance().read(into, offset, length);
      start += Math.max(0, count);
      return count;
    } else if (length > 0 && position == limit && !refill()) {
      return -1;
    }
    int count = Math.min(length, limit - position);
    System.arraycopy(buffer, position, into, offset, count);
    position += count;
    return count;
  }

  /** Key groups follow one another, so most seeks stay inside the buffer. */
  @Override
  public void seek(long target) throws IOException {
    if (target < start || target > start + limit) {
      if (source != null) {
        source.seek(target);
      }
      start = target;
      limit = 0;
    }
    position = (int) (target - start);
  }

  @Override
  public long getPos() {
    return start + position;
  }

  @Override
  public void close() throws IOException {
    suspend();
  }

  public boolean hasConnection() {
    return source != null;
  }

  /** Gives the connection back. The next read that needs one opens another. */
  public void suspend() throws IOException {
    FSDataInputStream open = source;
    source = null;
    if (open != null && cancellation.unregisterCloseable(open)) {
      open.close();
    }
  }

  private boolean refill() throws IOException {
    FSDataInputStream open = advance();
    limit = Math.max(0, open.read(buffer, 0, buffer.length));
    return limit > 0;
  }

  /** Leaves the buffer behind, and returns the source, which stands after it. */
  private FSDataInputStream advance() throws IOException {
    if (cancellation.isClosed()) {
      throw new IOException("The restore was cancelled.");
    }
    start += limit;
    position = 0;
    limit = 0;
    if (source == null) {
      source = handle.openInputStream();
      cancellation.registerCloseable(source);
      if (start > 0) {
        source.seek(start);
      }
    }
    return source;
  }
}
