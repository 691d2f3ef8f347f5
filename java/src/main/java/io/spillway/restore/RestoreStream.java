package io.spillway.restore;

import java.io.IOException;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * A snapshot's stream: buffered, since serializers read numbers byte by byte, and closed when the
 * task is cancelled.
 */
final class RestoreStream extends FSDataInputStream {
  private static final int BUFFER_BYTES = 64 << 10;

  private final FSDataInputStream source;
  private final CloseableRegistry cancellation;
  private final byte[] buffer = new byte[BUFFER_BYTES];

  /** Where in the source the buffer starts. */
  private long start;

  private int position;
  private int limit;

  RestoreStream(FSDataInputStream source, CloseableRegistry cancellation) throws IOException {
    this.source = source;
    this.cancellation = cancellation;
    cancellation.registerCloseable(source);
  }

  static RestoreStream open(StreamStateHandle handle, CloseableRegistry cancellation)
      throws IOException {
    return new RestoreStream(handle.openInputStream(), cancellation);
  }

  @Override
  public int read() throws IOException {
    return position < limit || refill() ? buffer[position++] & 0xff : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    if (length > 0 && position == limit && !refill()) {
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
      source.seek(target);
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
    if (cancellation.unregisterCloseable(source)) {
      source.close();
    }
  }

  private boolean refill() throws IOException {
    if (cancellation.isClosed()) {
      throw new IOException("The restore was cancelled.");
    }
    start += limit;
    position = 0;
    limit = Math.max(0, source.read(buffer, 0, buffer.length));
    return limit > 0;
  }
}
