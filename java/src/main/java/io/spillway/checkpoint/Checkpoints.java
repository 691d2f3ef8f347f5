package io.spillway.checkpoint;

import io.spillway.snapshot.ChangeEpochs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.RunnableFuture;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.FullSnapshotResources;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.jspecify.annotations.Nullable;

/**
 * One backend's checkpoints and savepoints, on the task thread.
 *
 * <p>Flink deletes a shared file as soon as a checkpoint completes without it, and may tell us late
 * or never. So a checkpoint builds only on those files of the last confirmed one that every pending
 * one has too.
 */
@Internal
public final class Checkpoints<K> {
  private final UUID backendId;

  private final Freezer<K> freezer;
  private final ChangeEpochs changes;
  private final @Nullable LocalCopies localCopies;
  private final TreeMap<Long, Upload> pending = new TreeMap<>();

  /** Null if checkpoints are not incremental. */
  private @Nullable Chain confirmed;

  public Checkpoints(
      UUID backendId,
      Freezer<K> freezer,
      ChangeEpochs changes,
      @Nullable Chain restored,
      @Nullable LocalCopies localCopies) {
    this.backendId = backendId;
    this.freezer = freezer;
    this.changes = changes;
    this.confirmed = restored;
    this.localCopies = localCopies;
  }

  public FullSnapshotResources<K> freezeCanonical() throws IOException {
    changes.saveLateChanges();
    FrozenBackend<K> frozen = freezer.freeze(true, 0);
    frozen.view.closeWithBackendUnlessRead();
    return frozen;
  }

  /** Runs the synchronous phase of a checkpoint or a native savepoint, and returns the rest. */
  public RunnableFuture<SnapshotResult<KeyedStateHandle>> take(
      long id,
      CheckpointStreamFactory streams,
      CheckpointOptions options,
      CloseableRegistry cancellation)
      throws IOException {
    SnapshotType type = options.getCheckpointType();
    SnapshotType.SharingFilesStrategy sharing = type.getSharingFilesStrategy();
    pending.values().removeIf(Upload::isIrrelevant);
    changes.saveLateChanges();
    Chain base = null;
    int nextEpoch = 0;
    if (confirmed != null && sharing != SnapshotType.SharingFilesStrategy.NO_SHARING) {
      // Flink asks for a full checkpoint when the restored files belong to someone else.
      confirmed = sharing == SnapshotType.SharingFilesStrategy.FORWARD ? Chain.NONE : confirmed;
      freezer.migrateIfNeeded();
      nextEpoch = changes.barrier();
      base = chooseBase(confirmed, streams);
    }
    Path localDirectory =
        localCopies == null || type.isSavepoint() ? null : localCopies.directoryOf(id, backendId);
    FrozenBackend<K> frozen = freezer.freeze(base == null, base == null ? 0 : base.nextEpoch());
    Upload upload =
        new Upload(
            frozen, new Upload.Plan(backendId, id, base, nextEpoch), streams, localDirectory);
    try {
      RunnableFuture<SnapshotResult<KeyedStateHandle>> task = upload.start(cancellation);
      pending.put(id, upload);
      return task;
    } catch (IOException e) {
      // The task is being cancelled, and the view would hold the store's memory and files for good.
      frozen.release();
      throw e;
    }
  }

  public void confirm(long id) {
    Upload upload = pending.get(id);
    Chain chain = upload == null ? null : upload.chain();
    if (upload != null && chain != null) {
      confirmed = chain;
      pending.headMap(id, true).clear();
      changes.forgetBefore(
          chain.links.isEmpty() ? upload.plan.nextEpoch : chain.links.get(0).nextEpoch);
    }
  }

  /** Flink cancels too, but on the thread that may be stuck in this very upload. */
  public void abort(long id) {
    Upload upload = pending.remove(id);
    if (upload != null) {
      upload.abort();
    }
  }

  /** The files that the new checkpoint keeps. */
  private Chain chooseBase(Chain start, CheckpointStreamFactory streams) {
    if (localCopies != null && start.localDirectory == null) {
      return Chain.NONE;
    }
    Chain usable = start.takeWhile((position, link) -> streams.couldReuseStateHandle(link.handle));
    for (Upload other : pending.values()) {
      usable = other.plan.base == null ? usable : usable.commonStart(other.plan.base);
    }
    return usable.first(changes.filesToKeep(usable.sizesAndEpochs()));
  }
}
