package io.spillway.format;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.function.LongConsumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.StreamStateHandle;

/** Files of which only the length can be checked. */
@Internal
public final class PlainFiles {
  private static final int BUFFER_BYTES = 256 << 10;

  private PlainFiles() {}

  /** Any failure to read, and none to write, is a {@link FormatException}. */
  public static void copy(
      StreamStateHandle handle,
      OutputStream out,
      CloseableRegistry cancellation,
      LongConsumer progress)
      throws IOException {
    long left = handle.getStateSize();
    byte[] buffer = new byte[(int) Math.min(left, BUFFER_BYTES)];
    // It is opened by its first read. File merging has handles of no bytes, which cannot be opened.
    try (InputStream in = new RestoreStream(handle, cancellation)) {
      while (left > 0) {
        int length = (int) Math.min(left, buffer.length);
        read(handle, in, buffer, length);
        out.write(buffer, 0, length);
        progress.accept(length);
        left -= length;
      }
    }
  }

  private static void read(StreamStateHandle handle, InputStream in, byte[] buffer, int length)
      throws FormatException {
    try {
      if (in.readNBytes(buffer, 0, length) < length) {
        throw FormatException.cutShort(Handles.nameOf(handle), handle.getStateSize());
      }
    } catch (IOException e) {
      throw FormatException.unreadable(Handles.nameOf(handle), e);
    }
  }
}
