package io.spillway.restore;

import static java.util.Objects.requireNonNull;

import io.spillway.format.DataFile;
import io.spillway.format.DataFileReader;
import io.spillway.format.Footer;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.RestoreStream;
import java.io.IOException;
import java.util.BitSet;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/**
 * A data file of a chain that is being restored. Several threads may read it, each with a stream of
 * its own.
 */
final class ChainFile {
  /** The heap has only one block at a time that is longer than this. */
  private static final int LARGE_BLOCK_BYTES = 1 << 20;

  final DataFile file;

  /** The restored key groups that later files have not rewritten in full. */
  private final BitSet needed;

  private final StreamStateHandle handle;
  private final String name;
  private @Nullable Footer footer;

  ChainFile(DataFile file, StreamStateHandle handle, BitSet needed) {
    this.file = file;
    this.handle = handle;
    this.needed = needed;
    name = Handles.nameOf(handle);
  }

  /** It comes before all else. */
  void readFooter(CloseableRegistry streams) throws IOException {
    try (RestoreStream in = new RestoreStream(handle, streams)) {
      footer = needed.isEmpty() ? null : new DataFileReader(in, file, name).readFooter();
    } catch (IOException e) {
      throw FormatException.unreadable(name, e);
    }
  }

  /** What must be read of the key groups from the first to before the second. */
  long storedBytes(int fromGroup, int toGroup) {
    long bytes = 0;
    for (int group = fromGroup; group < toGroup; group++) {
      bytes += needed.get(group) ? requireNonNull(footer).storedBytes(group, group + 1) : 0;
    }
    return bytes;
  }

  long leastRecordBytes(KeyGroupRange range) {
    return footer == null ? 0 : footer.leastRecordBytes(range);
  }

  /** Reads those key groups. Threads take turns with large blocks under {@code largeBlocks}. */
  void load(
      int fromGroup, int toGroup, BlockLoader loader, CloseableRegistry streams, Object largeBlocks)
      throws IOException {
    try (Blocks blocks = new Blocks(streams)) {
      for (int from = needed.nextSetBit(fromGroup); from >= 0 && from < toGroup; ) {
        int to = Math.min(toGroup, needed.nextClearBit(from));
        blocks.select(from, to);
        while (blocks.reader.hasNext()) {
          if (blocks.read(DataFileReader::peekLength) <= LARGE_BLOCK_BYTES) {
            loader.load(blocks.read(DataFileReader::next), name);
          } else {
            synchronized (largeBlocks) {
              loader.load(blocks.read(DataFileReader::next), name);
            }
          }
        }
        from = needed.nextSetBit(to);
      }
    }
    loader.endFile(name);
  }

  /** A reader whose failures name the file. */
  private final class Blocks implements AutoCloseable {
    final DataFileReader reader;
    private final RestoreStream in;

    Blocks(CloseableRegistry streams) {
      in = new RestoreStream(handle, streams);
      reader = new DataFileReader(in, file, name);
    }

    void select(int from, int to) throws FormatException {
      read(
          same -> {
            reader.select(requireNonNull(footer), from, to);
            return true;
          });
    }

    <T> T read(FunctionWithException<DataFileReader, T, IOException> step) throws FormatException {
      try {
        return step.apply(reader);
      } catch (IOException e) {
        throw FormatException.unreadable(name, e);
      }
    }

    @Override
    public void close() throws FormatException {
      read(
          same -> {
            in.close();
            return true;
          });
    }
  }
}
