package io.spillway.restore;

import io.spillway.foreign.GroupReader;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.RestoreStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.LongSummaryStatistics;
import java.util.Set;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.util.StateMigrationException;

/** Restores a canonical savepoint, or a checkpoint or native savepoint of hashmap. */
final class GroupRestore {
  /** The most that a key group, and a state within it, take when they are empty. */
  private static final long GROUP_BYTES = 32;

  private static final long STATE_BYTES = 8;

  private final Destination<?> destination;
  private final KeyGroupsStateHandle handle;
  private final LongSummaryStatistics starts;
  private final boolean isCanonical;

  /** Notes about how many bytes the handle's key groups have. Nothing says where the last ends. */
  GroupRestore(Destination<?> destination, KeyGroupsStateHandle handle) {
    this.destination = destination;
    this.handle = handle;
    starts = GroupReader.startsOf(handle);
    isCanonical = GroupReader.isCanonical(handle);
    if (starts.getCount() > 0) {
      long toEnd = handle.getStateSize() - starts.getMin();
      long toLast = starts.getMax() - starts.getMin();
      destination.space.expect(
          toLast == 0 ? toEnd : Math.min(toEnd, toLast + toLast / (starts.getCount() - 1)));
    }
  }

  void run(CloseableRegistry streams) throws IOException, StateMigrationException {
    String name = Handles.nameOf(handle.getDelegateStateHandle());
    try (RestoreStream in = new RestoreStream(handle, streams)) {
      Destination.Header header = destination.readHeader(in, handle.getKeyGroupRange());
      destination.space.require(leastBytes(header), header.hasTimers());
      destination.space.judge();
      KeyOrder order = new KeyOrder();
      Loader loader = new Loader(destination, header, isCanonical ? order : null, Set.of());
      GroupReader.of(handle, destination.totalGroups, loader.schemas, loader)
          .read(in, header.isCompressed);
      loader.flush();
      if (isCanonical) {
        destination.origin.noteCanonical(header.marked, order);
      } else {
        destination.origin.noteHashmap();
      }
    } catch (EOFException e) {
      IOException damage = FormatException.damaged(name, "it ends too early");
      damage.initCause(e);
      throw damage;
    } catch (IOException e) {
      throw FormatException.unreadable(name, e);
    }
  }

  /** The lengths and marks between records are never more than a quarter above the store's own. */
  private long leastBytes(Destination.Header header) {
    // One format repeats the key for each element of a map, and the other has empty collections.
    boolean mayShrink =
        header.targets.stream()
            .anyMatch(
                each ->
                    each.state != null
                        && (isCanonical ? each.state.isMap() : each.state.hasParts()));
    if (starts.getCount() == 0 || mayShrink || destination.space.compresses) {
      return 0;
    }
    long frameBytes = starts.getCount() * (GROUP_BYTES + STATE_BYTES * header.targets.size());
    return Math.max(0, starts.getMax() - starts.getMin() - frameBytes) / 4 * 3;
  }
}
