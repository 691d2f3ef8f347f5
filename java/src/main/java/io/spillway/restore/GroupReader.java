package io.spillway.restore;

import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.state.KnownState;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.util.StateMigrationException;

/**
 * Reads one of Flink's own snapshots: a header, and then key groups at the offsets that the handle
 * has.
 */
abstract class GroupReader {
  /** The most that a key group, and a state within it, take when they are empty. */
  private static final long GROUP_BYTES = 32;

  private static final long STATE_BYTES = 8;

  final Destination<?> destination;

  GroupReader(Destination<?> destination) {
    this.destination = destination;
  }

  /** Reads a key group from a stream that stands at its start. */
  abstract void readGroup(
      int keyGroup, InputStream in, StreamCompressionDecorator compression, List<Loader> loaders)
      throws IOException;

  /** Says which backend wrote the snapshot, once all of it has been read. */
  abstract void noteOrigin(Destination.Header header);

  /** Whether the store keeps about all of the bytes that this format has for such a state. */
  abstract boolean keepsBytesOf(KnownState<?, ?, ?> state);

  /** About how many bytes the handle's key groups have. Nothing says where the last one ends. */
  static long estimateBytes(KeyGroupsStateHandle handle) {
    LongSummaryStatistics starts = startsOf(handle);
    if (starts.getCount() == 0) {
      return 0;
    }
    long toEnd = handle.getStateSize() - starts.getMin();
    long toLast = starts.getMax() - starts.getMin();
    return toLast == 0 ? toEnd : Math.min(toEnd, toLast + toLast / (starts.getCount() - 1));
  }

  final void read(KeyGroupsStateHandle handle, CloseableRegistry streams)
      throws IOException, StateMigrationException {
    try (RestoreStream in = new RestoreStream(handle, streams)) {
      Destination.Header header = destination.readHeader(in, handle.getKeyGroupRange());
      destination.space.require(leastBytes(handle, header), true, header.hasTimers());
      destination.space.judge();
      List<Loader> loaders =
          header.targets.stream()
              .map(target -> new Loader(destination, target))
              .collect(Collectors.toList());
      for (Tuple2<Integer, Long> group : handle.getGroupRangeOffsets()) {
        if (group.f1 != 0) {
          in.seek(group.f1);
          readGroup(group.f0, in, header.compression, loaders);
          for (Loader loader : loaders) {
            loader.flush();
          }
        }
      }
      noteOrigin(header);
    } catch (EOFException e) {
      IOException damage =
          FormatException.damaged(
              Handles.nameOf(handle.getDelegateStateHandle()), "it ends too early");
      damage.initCause(e);
      throw damage;
    } catch (IOException e) {
      throw FormatException.unreadable(Handles.nameOf(handle.getDelegateStateHandle()), e);
    }
  }

  /** The lengths and marks between records are never more than a quarter above the store's own. */
  private long leastBytes(KeyGroupsStateHandle handle, Destination.Header header) {
    LongSummaryStatistics starts = startsOf(handle);
    if (starts.getCount() == 0
        || header.targets.stream()
            .anyMatch(each -> each.state != null && !keepsBytesOf(each.state))) {
      return 0;
    }
    long frameBytes = starts.getCount() * (GROUP_BYTES + STATE_BYTES * header.targets.size());
    return Math.max(0, starts.getMax() - starts.getMin() - frameBytes) / 4 * 3;
  }

  /** An offset of zero stands for a key group without entries. */
  private static LongSummaryStatistics startsOf(KeyGroupsStateHandle handle) {
    return StreamSupport.stream(handle.getGroupRangeOffsets().spliterator(), false)
        .mapToLong(group -> group.f1)
        .filter(offset -> offset != 0)
        .summaryStatistics();
  }
}
