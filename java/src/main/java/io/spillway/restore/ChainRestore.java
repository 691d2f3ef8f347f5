package io.spillway.restore;

import static io.spillway.bridge.Selection.SLICES_PER_GROUP;

import io.spillway.checkpoint.Chain;
import io.spillway.checkpoint.Link;
import io.spillway.config.Disks;
import io.spillway.format.DataFile;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.Manifest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.util.StateMigrationException;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Restores one subtask's checkpoint in Spillway's format. Its key groups are cut into <i>lanes</i>,
 * and a thread takes a lane through all files, from the newest to the oldest.
 */
final class ChainRestore {
  /** A lane opens each file anew, so it must have enough to read. */
  private static final long MIN_LANE_BYTES = 4 << 20;

  /** The oldest comes first. */
  final List<ChainFile> files = new ArrayList<>();

  private final Destination<?> destination;
  private final IncrementalKeyedStateHandle handle;
  private final Destination.Header header;

  /** The restored key groups: the first, and the one after the last. */
  private final int fromGroup;

  private final int toGroup;

  /** Notes the handle's states. */
  ChainRestore(Destination<?> destination, IncrementalKeyedStateHandle handle, Manifest manifest)
      throws IOException, StateMigrationException {
    this.destination = destination;
    this.handle = handle;
    destination.storage.records.reserveCollectionNumbers(manifest.nextCollectionId);
    header =
        destination.readHeader(
            new ByteArrayInputStream(manifest.flinkHeader), handle.getKeyGroupRange());
    destination.origin.noteSpillway(header.marked);
    KeyGroupRange own = handle.getKeyGroupRange().getIntersection(destination.range);
    fromGroup = own.getStartKeyGroup();
    toGroup = own.getEndKeyGroup() + 1;

    BitSet open = new BitSet();
    open.set(fromGroup * SLICES_PER_GROUP, toGroup * SLICES_PER_GROUP);
    for (int position = manifest.files.size() - 1; position >= 0; position--) {
      DataFile file = manifest.files.get(position);
      BitSet needed = new BitSet();
      for (int slice = open.nextSetBit(0);
          slice >= 0;
          slice = open.nextSetBit(slice - slice % SLICES_PER_GROUP + SLICES_PER_GROUP)) {
        needed.set(slice / SLICES_PER_GROUP);
      }
      files.add(0, new ChainFile(file, locate(file), needed));
      open.clear(file.rewrittenFrom, file.rewrittenTo);
    }
  }

  /**
   * Follows the footers. Only of a single checkpoint is it certain that all its records are alive.
   */
  void noteSpace() {
    KeyGroupRange own = KeyGroupRange.of(fromGroup, toGroup - 1);
    boolean isFull = files.stream().filter(each -> each.file.isLast).count() == 1;
    long leastBytes = 0;
    for (ChainFile each : files) {
      double share = (double) each.storedBytes(fromGroup, toGroup) / each.file.length;
      destination.space.expect((long) (share * each.file.recordBytes));
      leastBytes = Disks.plus(leastBytes, isFull ? each.leastRecordBytes(own) : 0);
    }
    destination.space.require(leastBytes, header.hasTimers());
  }

  /** Up to {@code count} lanes of about one size. Threads may take them in any order. */
  List<ThrowingRunnable<IOException>> lanes(int count, CloseableRegistry streams) {
    long laneBytes =
        Math.max(destination.isFine ? 1 : MIN_LANE_BYTES, storedBytes(fromGroup, toGroup) / count);
    List<ThrowingRunnable<IOException>> lanes = new ArrayList<>();
    for (int group = fromGroup; group < toGroup; ) {
      int from = group;
      long bytes = 0;
      for (; group < toGroup && bytes + storedBytes(group, group + 1) / 2 < laneBytes; group++) {
        bytes += storedBytes(group, group + 1);
      }
      group = Math.max(group, from + 1);
      int to = group;
      lanes.add(() -> load(from, to, streams));
    }
    return lanes;
  }

  /** Follows the lanes. */
  void finish() {
    for (Destination.Target target : header.targets) {
      if (target.timers != null) {
        target.timers.finish();
      }
    }
  }

  /**
   * Its files, if later checkpoints can refer to them. A savepoint's paths are relative, and would
   * be looked for beside those checkpoints.
   */
  Chain toBuildOn(int firstEpoch) {
    if (!handle.getKeyGroupRange().equals(destination.range)) {
      return Chain.NONE;
    }
    List<Link> links = new ArrayList<>();
    for (ChainFile each : files) {
      StreamStateHandle shared = Handles.find(handle.getSharedStateHandles(), each.file);
      if (shared == null || shared instanceof RelativeFileStateHandle) {
        return Chain.NONE;
      }
      links.add(new Link(each.file, shared, links.size() == files.size() - 1 ? firstEpoch : 0));
    }
    return new Chain(links, localDirectory());
  }

  private void load(int from, int to, CloseableRegistry streams) throws IOException {
    try (BlockLoader loader = new BlockLoader(destination, header)) {
      for (int position = files.size() - 1; position >= 0; position--) {
        files.get(position).load(from, to, loader, streams, destination);
      }
    }
  }

  private long storedBytes(int from, int to) {
    return files.stream().mapToLong(each -> each.storedBytes(from, to)).sum();
  }

  private StreamStateHandle locate(DataFile file) throws FormatException {
    Path local = localDirectory();
    if (local != null) {
      return new FileStateHandle(
          org.apache.flink.core.fs.Path.fromLocalFile(local.resolve(file.name()).toFile()),
          file.length);
    }
    return Handles.require((IncrementalRemoteKeyedStateHandle) handle, file);
  }

  private @Nullable Path localDirectory() {
    return handle instanceof IncrementalLocalKeyedStateHandle
        ? ((IncrementalLocalKeyedStateHandle) handle).getDirectoryStateHandle().getDirectory()
        : null;
  }
}
