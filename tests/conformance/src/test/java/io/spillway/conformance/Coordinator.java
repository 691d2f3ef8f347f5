package io.spillway.conformance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.CheckpointStorageAccess;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.runtime.state.filesystem.FsCheckpointStorageAccess;

/**
 * Does with checkpoints what a JobManager does, with Flink's own storage and registry of shared
 * files.
 */
final class Coordinator {
  final List<Checkpoint> pending = new ArrayList<>();

  /** The oldest comes first. */
  final LinkedList<Checkpoint> retained = new LinkedList<>();

  private final SharedStateRegistry registry = new SharedStateRegistryImpl();
  private final CheckpointStorageAccess storage;
  private final Path directory;
  private final int maxRetained;
  private long lastId;

  Coordinator(Path directory, int maxRetained) throws IOException {
    this.directory = directory;
    this.maxRetained = maxRetained;
    storage =
        new FsCheckpointStorageAccess(
            new org.apache.flink.core.fs.Path(directory.toUri()), null, new JobID(), 0, 4096);
    storage.initializeBaseLocationsForCheckpoint();
  }

  /** Runs the synchronous phase. */
  Checkpoint trigger(Operator operator, CheckpointType type) throws Exception {
    return trigger(operator, type, streams -> streams);
  }

  /** The same, with a layer between the operator and the storage. */
  Checkpoint trigger(
      Operator operator, SnapshotType type, UnaryOperator<CheckpointStreamFactory> layer)
      throws Exception {
    long id = ++lastId;
    Checkpoint checkpoint =
        new Checkpoint(
            id,
            operator.snapshot(type, id, layer.apply(storage.initializeLocationForCheckpoint(id))));
    pending.add(checkpoint);
    return checkpoint;
  }

  /**
   * Completes one more checkpoint with the state of the last, in format 1. Null if that has no such
   * form.
   */
  Checkpoint convertToFormatOne() throws Exception {
    List<KeyedStateHandle> last = retained.getLast().handles;
    for (KeyedStateHandle handle : last) {
      if (!FormatOne.canHold(handle)) {
        return null;
      }
    }
    Checkpoint checkpoint = new Checkpoint(++lastId, new PendingSnapshot(List.of()));
    CheckpointStreamFactory streams = storage.initializeLocationForCheckpoint(checkpoint.id);
    checkpoint.handles = new ArrayList<>();
    for (KeyedStateHandle handle : last) {
      checkpoint.handles.add(FormatOne.convert(handle, checkpoint.id, streams));
    }
    complete(checkpoint);
    return checkpoint;
  }

  /** Takes over a checkpoint from elsewhere. */
  Checkpoint claim(KeyedStateHandle handle) throws Exception {
    Checkpoint checkpoint = new Checkpoint(++lastId, new PendingSnapshot(List.of()));
    checkpoint.handles = List.of(handle);
    complete(checkpoint);
    return checkpoint;
  }

  /** A whole checkpoint, of whose completion the operator hears. */
  Checkpoint take(Operator operator) throws Exception {
    Checkpoint checkpoint = trigger(operator, CheckpointType.CHECKPOINT);
    complete(checkpoint);
    operator.confirm(checkpoint.id);
    return checkpoint;
  }

  /**
   * Gives up the earlier pending checkpoints and subsumes the oldest retained one. It tells nobody.
   */
  void complete(Checkpoint checkpoint) throws Exception {
    checkpoint.acknowledge();
    pending.remove(checkpoint);
    while (!pending.isEmpty() && pending.get(0).id < checkpoint.id) {
      abort(pending.get(0));
    }
    retained.add(checkpoint);
    registry.checkpointCompleted(checkpoint.id);
    if (retained.size() > maxRetained) {
      retained.removeFirst().discard();
    }
    registry.unregisterUnusedState(retained.getFirst().id);
  }

  void abort(Checkpoint checkpoint) throws Exception {
    pending.remove(checkpoint);
    checkpoint.snapshot.cancel();
    checkpoint.discard();
  }

  void abortAll() throws Exception {
    while (!pending.isEmpty()) {
      abort(pending.get(0));
    }
  }

  void discardAll() throws Exception {
    abortAll();
    while (!retained.isEmpty()) {
      retained.removeFirst().discard();
    }
    registry.unregisterUnusedState(Long.MAX_VALUE);
  }

  List<Path> files() throws IOException {
    try (Stream<Path> all = Files.walk(directory)) {
      return all.filter(Files::isRegularFile).collect(Collectors.toList());
    }
  }

  /** One checkpoint of all subtasks. */
  final class Checkpoint {
    final long id;

    /** Null until it has been written. */
    List<KeyedStateHandle> handles;

    private final PendingSnapshot snapshot;
    private boolean acknowledged;

    private Checkpoint(long id, PendingSnapshot snapshot) {
      this.id = id;
      this.snapshot = snapshot;
    }

    /** Runs the asynchronous phase. */
    void write() throws Exception {
      if (handles == null) {
        handles = snapshot.write();
      }
    }

    /** Lets the handles reach the JobManager, which fails if one names a file that is gone. */
    void acknowledge() throws Exception {
      write();
      if (!acknowledged) {
        acknowledged = true;
        registry.registerAll(handles, id);
      }
    }

    long uploadedBytes() {
      return handles.stream().mapToLong(KeyedStateHandle::getCheckpointedSize).sum();
    }

    long totalBytes() {
      return handles.stream().mapToLong(KeyedStateHandle::getStateSize).sum();
    }

    /** The names of its data files. */
    Set<String> names() {
      return handles.stream()
          .flatMap(
              handle -> ((IncrementalKeyedStateHandle) handle).getSharedStateHandles().stream())
          .map(HandleAndLocalPath::getLocalPath)
          .collect(Collectors.toSet());
    }

    /** Runs the asynchronous phase on a thread of its own, as Flink does. */
    Future<?> writeInBackground() {
      FutureTask<Void> task =
          new FutureTask<>(
              () -> {
                write();
                return null;
              });
      new Thread(task, "snapshot writer").start();
      return task;
    }

    /** The most data files that a subtask has. */
    int files() {
      return handles.stream()
          .mapToInt(handle -> ((IncrementalKeyedStateHandle) handle).getSharedStateHandles().size())
          .max()
          .orElse(0);
    }

    private void discard() throws Exception {
      StateUtil.bestEffortDiscardAllStateObjects(handles == null ? List.of() : handles);
    }
  }
}
