package io.spillway.tool;

import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.flink.runtime.state.StreamStateHandle;

/** Files in Flink's own formats, of which only the length can be checked. */
final class PlainFiles {
  private static final int BUFFER_BYTES = 256 << 10;

  private PlainFiles() {}

  /** Any failure to read, and none to write, is a {@link FormatException}. */
  static void copy(StreamStateHandle handle, OutputStream out, Progress progress)
      throws IOException {
    long left = handle.getStateSize();
    // File merging has handles of no bytes, which cannot be opened.
    if (left == 0) {
      return;
    }
    byte[] buffer = new byte[(int) Math.min(left, BUFFER_BYTES)];
    try (InputStream in = open(handle)) {
      while (left > 0) {
        int length = (int) Math.min(left, buffer.length);
        read(handle, in, buffer, length);
        out.write(buffer, 0, length);
        progress.advance(length);
        left -= length;
      }
    }
  }

  private static InputStream open(StreamStateHandle handle) throws FormatException {
    try {
      return handle.openInputStream();
    } catch (IOException e) {
      throw FormatException.unreadable(Handles.nameOf(handle), e);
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
