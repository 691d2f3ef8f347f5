package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableFuture;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;

/** A snapshot whose asynchronous phase has yet to run. */
final class PendingSnapshot {
  private final List<RunnableFuture<SnapshotResult<KeyedStateHandle>>> parts;

  PendingSnapshot(List<RunnableFuture<SnapshotResult<KeyedStateHandle>>> parts) {
    this.parts = parts;
  }

  /** Writes the snapshot on the calling thread. */
  List<KeyedStateHandle> write() throws Exception {
    List<KeyedStateHandle> handles = new ArrayList<>();
    for (RunnableFuture<SnapshotResult<KeyedStateHandle>> part : parts) {
      part.run();
      KeyedStateHandle handle = part.get().getJobManagerOwnedSnapshot();
      if (handle != null) {
        handles.add(handle);
      }
    }
    return handles;
  }

  /** Writes the snapshot on a new thread. */
  Future<List<KeyedStateHandle>> writeInBackground() {
    FutureTask<List<KeyedStateHandle>> task = new FutureTask<>(this::write);
    new Thread(task, "snapshot writer").start();
    return task;
  }

  void cancel() {
    parts.forEach(part -> part.cancel(true));
  }
}
