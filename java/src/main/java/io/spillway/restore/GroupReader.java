package io.spillway.restore;

import io.spillway.format.FormatException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Collectors;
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
  final Destination<?> destination;

  GroupReader(Destination<?> destination) {
    this.destination = destination;
  }

  /** Reads a key group from a stream that stands at its start. */
  abstract void readGroup(
      int keyGroup, InputStream in, StreamCompressionDecorator compression, List<Loader> loaders)
      throws IOException;

  final void read(KeyGroupsStateHandle handle, CloseableRegistry streams)
      throws IOException, StateMigrationException {
    try (RestoreStream in = RestoreStream.open(handle, streams)) {
      Destination.Header header = destination.readHeader(in, handle.getKeyGroupRange());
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
    } catch (EOFException e) {
      IOException damage =
          FormatException.damaged(
              Prefetcher.nameOf(handle.getDelegateStateHandle()), "it ends too early");
      damage.initCause(e);
      throw damage;
    }
  }
}
