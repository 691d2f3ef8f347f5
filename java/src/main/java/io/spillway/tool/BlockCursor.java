package io.spillway.tool;

import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.DataFileReader;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** An open data file, which is read one key group at a time. Between two, it holds no block. */
final class BlockCursor implements Closeable {
  private final FSDataInputStream in;
  private final DataFileReader reader;
  private final String name;
  private final int lastGroup;
  private final Progress progress;

  private BlockCursor(
      FSDataInputStream in, DataFileReader reader, String name, int lastGroup, Progress progress) {
    this.lastGroup = lastGroup;
    this.in = in;
    this.reader = reader;
    this.name = name;
    this.progress = progress;
  }

  static BlockCursor open(
      StreamStateHandle handle, DataFile file, KeyGroupRange range, Progress progress)
      throws FormatException {
    String name = Handles.nameOf(handle);
    FSDataInputStream in = null;
    try {
      in = handle.openInputStream();
      return new BlockCursor(
          in, new DataFileReader(in, file, name, range), name, range.getEndKeyGroup(), progress);
    } catch (IOException e) {
      IOUtils.closeQuietly(in);
      throw FormatException.unreadable(name, e);
    }
  }

  /** Null at the end of the key group. Each group must be read to its end, in rising order. */
  @Nullable Block nextIn(int keyGroup) throws FormatException {
    try {
      long before = reader.storedBytes();
      // A block beyond the last group must reach the reader, which refuses it.
      if (before == 0 || (reader.peekKeyGroup() > keyGroup && keyGroup < lastGroup)) {
        return null;
      } else if (reader.peekKeyGroup() < keyGroup) {
        throw FormatException.damaged(name, "its key groups are out of order");
      }
      Block block = reader.next();
      progress.advance(before - reader.storedBytes());
      return block;
    } catch (IOException e) {
      throw FormatException.unreadable(name, e);
    }
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(in);
  }
}
