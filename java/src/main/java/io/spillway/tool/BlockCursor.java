package io.spillway.tool;

import io.spillway.format.Block;
import io.spillway.format.DataFile;
import io.spillway.format.DataFileReader;
import io.spillway.format.Footer;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.RestoreStream;
import java.io.Closeable;
import java.io.IOException;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * A data file that is read one key group at a time. Between two it holds no block, and it has a
 * stream only from its first block to its last.
 */
final class BlockCursor implements Closeable {
  final long length;
  private final RestoreStream in;
  private final DataFileReader reader;
  private final Footer footer;
  private final String name;
  private final KeyGroupRange range;
  private final Progress progress;
  private int selectedGroup = -1;

  BlockCursor(StreamStateHandle handle, DataFile file, KeyGroupRange range, Progress progress)
      throws FormatException {
    this.range = range;
    this.progress = progress;
    length = file.length;
    name = Handles.nameOf(handle);
    in = new RestoreStream(handle, new CloseableRegistry());
    reader = new DataFileReader(in, file, name);
    try {
      footer = reader.readFooter();
    } catch (IOException e) {
      throw FormatException.unreadable(name, e);
    } finally {
      close();
    }
  }

  /** Null at the end of the key group. Each group must be read to its end, in rising order. */
  @Nullable Block nextIn(int keyGroup) throws FormatException {
    try {
      if (selectedGroup != keyGroup) {
        selectedGroup = keyGroup;
        reader.select(footer, keyGroup, keyGroup + 1);
        progress.advance(footer.storedBytes(keyGroup, keyGroup + 1));
      }
      if (reader.hasNext()) {
        return reader.next();
      } else if (footer.storedBytes(keyGroup + 1, range.getEndKeyGroup() + 1) == 0) {
        close();
      }
      return null;
    } catch (IOException e) {
      throw FormatException.unreadable(name, e);
    }
  }

  boolean hasStream() {
    return in.hasConnection();
  }

  /** A later read opens another stream. */
  @Override
  public void close() {
    IOUtils.closeQuietly(in);
  }
}
