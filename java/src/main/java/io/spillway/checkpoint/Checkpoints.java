package io.spillway.checkpoint;

import io.spillway.bridge.Selection;
import io.spillway.bridge.SnapshotPlan;
import io.spillway.config.Transfers;
import io.spillway.snapshot.ChangeEpochs;
import io.spillway.snapshot.FrozenView;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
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

/** One backend's checkpoints and savepoints, on the task thread. */
@Internal
public final class Checkpoints<K> {
  private final UUID backendId;
  private final Freezer<K> freezer;
  private final ChangeEpochs changes;
  private final Transfers transfers;
  private final @Nullable LocalCopies localCopies;
  private final Map<Long, Upload> running = new HashMap<>();

  /** Null if checkpoints are not incremental. */
  private final @Nullable Lineage lineage;

  public Checkpoints(
      UUID backendId,
      Freezer<K> freezer,
      ChangeEpochs changes,
      Transfers transfers,
      @Nullable Chain restored,
      @Nullable LocalCopies localCopies) {
    this.backendId = backendId;
    this.freezer = freezer;
    this.changes = changes;
    this.transfers = transfers;
    this.lineage = restored == null ? null : new Lineage(restored);
    this.localCopies = localCopies;
  }

  public FullSnapshotResources<K> freezeCanonical() throws IOException {
    changes.saveLateChanges();
    FrozenBackend<K> frozen = freezer.freeze(true, Selection.ALL);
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
    running.values().removeIf(Upload::hasEnded);
    changes.saveLateChanges();
    Path localDirectory =
        localCopies == null || type.isSavepoint() ? null : localCopies.directoryOf(id, backendId);
    Upload.Target target =
        new Upload.Target(backendId, id, streams, transfers.uploadStreams, localDirectory);
    boolean started = false;
    FrozenBackend<K> frozen = null;
    try {
      Upload.Sharing shared;
      if (lineage == null || sharing == SnapshotType.SharingFilesStrategy.NO_SHARING) {
        frozen = freezer.freeze(true, Selection.ALL);
        shared = new Alone(freezer.planner(0).plan(null));
      } else {
        // Flink asks for a full checkpoint when the restored files belong to someone else.
        Incremental incremental =
            new Incremental(
                lineage, id, streams, sharing == SnapshotType.SharingFilesStrategy.FORWARD);
        frozen = freezer.freeze(false, incremental.widestSelection());
        shared = incremental;
      }
      Upload upload = new Upload(frozen, target, shared);
      RunnableFuture<SnapshotResult<KeyedStateHandle>> task = upload.start(cancellation);
      running.put(id, upload);
      started = true;
      return task;
    } finally {
      if (!started) {
        abort(id);
        if (frozen != null) {
          // The view would hold the store's memory and files for good.
          frozen.release();
        }
      }
    }
  }

  public void confirm(long id) {
    Chain chain = lineage == null ? null : lineage.confirm(id);
    if (chain != null) {
      chain.links.stream().findFirst().ifPresent(first -> changes.forgetBefore(first.nextEpoch));
    }
  }

  /** Flink cancels too, but on the thread that may be stuck in this very upload. */
  public void abort(long id) {
    if (lineage != null) {
      lineage.drop(id);
    }
    Upload upload = running.remove(id);
    if (upload != null) {
      upload.abort();
    }
  }

  /** A snapshot that shares no files, with earlier or later ones. */
  private static final class Alone implements Upload.Sharing {
    private final SnapshotPlan plan;

    Alone(SnapshotPlan plan) {
      this.plan = plan;
    }

    @Override
    public Basis prepare(FrozenView view) {
      return new Basis(plan, Chain.NONE);
    }

    @Override
    public int nextEpoch() {
      return 0;
    }

    @Override
    public void end(@Nullable Chain written) {}
  }

  /** An incremental checkpoint. Making one ends the epoch. */
  private final class Incremental implements Upload.Sharing {
    private final Lineage earlier;
    private final long id;
    private final CheckpointStreamFactory streams;
    private final int barrier;
    private final Planner planner;
    private final Thread task = Thread.currentThread();

    /** Null if it is decided only when the upload begins. */
    private final @Nullable Basis basis;

    Incremental(Lineage earlier, long id, CheckpointStreamFactory streams, boolean isFull)
        throws IOException {
      this.earlier = earlier;
      this.id = id;
      this.streams = streams;
      freezer.migrateIfNeeded();
      barrier = changes.barrier();
      planner = freezer.planner(changes.knownFrom());
      if (isFull) {
        earlier.disown();
      }
      basis = earlier.begin(id) || isFull ? earlier.decide(id, this::plan) : null;
    }

    /** All that it may have to write. */
    Selection widestSelection() {
      return basis != null ? basis.plan.selection : planner.everything();
    }

    @Override
    public Basis prepare(FrozenView view) throws InterruptedException {
      // News of checkpoints comes through the task's thread.
      if (basis == null && Thread.currentThread() != task) {
        earlier.awaitEarlier(id, transfers.patience);
      }
      Basis decided = basis != null ? basis : earlier.decide(id, this::plan);
      view.beginIncremental(decided.plan.selection, barrier);
      return decided;
    }

    @Override
    public int nextEpoch() {
      return barrier;
    }

    @Override
    public void end(@Nullable Chain written) {
      if (written == null) {
        earlier.drop(id);
      } else {
        earlier.written(id, written);
      }
    }

    private Basis plan(Chain safe) {
      Chain usable =
          localCopies != null && safe.localDirectory == null
              ? Chain.NONE
              : safe.longestRun(link -> streams.couldReuseStateHandle(link.handle));
      return new Basis(planner.plan(usable), usable);
    }
  }
}
