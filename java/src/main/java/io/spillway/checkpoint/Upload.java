package io.spillway.checkpoint;

import static java.util.Objects.requireNonNull;

import io.spillway.format.DataFile;
import io.spillway.format.Manifest;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.filemerging.FileMergingSnapshotManager;
import org.apache.flink.runtime.state.AsyncSnapshotCallable;
import org.apache.flink.runtime.state.CheckpointStateOutputStream;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PlaceholderStreamStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The asynchronous phase of a checkpoint or a native savepoint: one data file, and a manifest. */
final class Upload {
  private static final Logger LOG = LoggerFactory.getLogger(Upload.class);

  final Plan plan;
  private final CheckpointStreamFactory streams;
  private final @Nullable Path localDirectory;

  /** Dropped when the upload ends, which may be long before Flink confirms it. */
  private volatile @Nullable FrozenBackend<?> frozen;

  private @Nullable RunnableFuture<SnapshotResult<KeyedStateHandle>> task;
  private volatile @Nullable Chain chain;
  private volatile boolean writing;

  Upload(
      FrozenBackend<?> frozen,
      Plan plan,
      CheckpointStreamFactory streams,
      @Nullable Path localDirectory) {
    this.frozen = frozen;
    this.plan = plan;
    this.streams = streams;
    this.localDirectory = localDirectory;
  }

  RunnableFuture<SnapshotResult<KeyedStateHandle>> start(CloseableRegistry cancellation)
      throws IOException {
    task = new Work().toAsyncSnapshotFutureTask(cancellation);
    return task;
  }

  /** Its files, once an incremental checkpoint has been written. */
  @Nullable Chain chain() {
    return chain;
  }

  /** True once it has ended and no later checkpoint can depend on it. */
  boolean isIrrelevant() {
    return frozen == null && chain == null;
  }

  /** Cancelling closes the stream, which may wait for a write that hangs. */
  void abort() {
    Runnable cancel = () -> requireNonNull(task).cancel(true);
    if (writing) {
      Thread thread = new Thread(cancel, "spillway-abort");
      thread.setDaemon(true);
      thread.start();
    } else {
      cancel.run();
    }
  }

  /** What the synchronous phase has decided. */
  static final class Plan {
    final UUID backendId;
    final long checkpointId;

    /** The files to build on, or null if the checkpoint shares none, with earlier or later ones. */
    final @Nullable Chain base;

    final int nextEpoch;

    Plan(UUID backendId, long checkpointId, @Nullable Chain base, int nextEpoch) {
      this.backendId = backendId;
      this.checkpointId = checkpointId;
      this.base = base;
      this.nextEpoch = nextEpoch;
    }
  }

  private final class Work extends AsyncSnapshotCallable<SnapshotResult<KeyedStateHandle>> {
    private final Chain base = plan.base == null ? Chain.NONE : plan.base;
    private final List<StreamStateHandle> written = new ArrayList<>();

    @Override
    protected SnapshotResult<KeyedStateHandle> callInternal() throws Exception {
      FrozenBackend<?> backend = requireNonNull(frozen);
      if (backend.tables.isEmpty()) {
        return SnapshotResult.empty();
      }
      LocalCopy local = new LocalCopy(localDirectory, base);
      boolean complete = false;
      writing = true;
      try {
        SnapshotResult<KeyedStateHandle> result = write(backend, local);
        // Nobody takes the result of a cancelled task, so nobody else would discard it.
        complete = !snapshotCloseableRegistry.isClosed();
        return result;
      } finally {
        writing = false;
        if (!complete) {
          chain = null;
          local.discard();
          discardWritten();
        }
      }
    }

    @Override
    protected void cleanupProvidedResources() {
      requireNonNull(frozen).release();
      frozen = null;
    }

    private SnapshotResult<KeyedStateHandle> write(FrozenBackend<?> backend, LocalCopy local)
        throws IOException {
      List<Link> links = new ArrayList<>(base.links);
      UUID id = UUID.randomUUID();
      try (CheckpointStateOutputStream out =
              open(
                  plan.base == null
                      ? CheckpointedStateScope.EXCLUSIVE
                      : CheckpointedStateScope.SHARED);
          OutputStream both = local.alsoTo(DataFile.nameOf(id), out)) {
        DataFile file = backend.write(both, id, !base.links.isEmpty());
        if (file != null) {
          links.add(new Link(file, finish(out), plan.nextEpoch));
        }
      }
      byte[] manifest =
          new Manifest(
                  backend.view.nextCollectionNumber,
                  backend.flinkHeader(),
                  links.stream().map(link -> link.file).collect(Collectors.toList()),
                  backend.states())
              .toBytes();
      StreamStateHandle manifestHandle;
      try (CheckpointStateOutputStream out = open(CheckpointedStateScope.EXCLUSIVE)) {
        out.write(manifest);
        manifestHandle = finish(out);
      }
      streams.reusePreviousStateHandle(
          base.links.stream().map(link -> link.handle).collect(Collectors.toList()));
      KeyedStateHandle localHandle =
          local.finish(
              plan,
              backend.getKeyGroupRange(),
              manifest,
              plan.base == null ? List.of() : handles(links, 0));
      chain =
          plan.base == null ? null : new Chain(links, localHandle == null ? null : localDirectory);
      List<HandleAndLocalPath> files = handles(links, base.links.size());
      KeyedStateHandle remote =
          new IncrementalRemoteKeyedStateHandle(
              plan.backendId,
              backend.getKeyGroupRange(),
              plan.checkpointId,
              plan.base == null ? List.of() : files,
              plan.base == null ? files : List.of(),
              manifestHandle,
              written.stream().mapToLong(StreamStateHandle::getStateSize).sum());
      return localHandle == null
          ? SnapshotResult.of(remote)
          : SnapshotResult.withLocalState(remote, localHandle);
    }

    /**
     * Discarding a failed checkpoint deletes all that it names, so reused files get placeholders.
     */
    private List<HandleAndLocalPath> handles(List<Link> links, int reused) {
      List<HandleAndLocalPath> handles = new ArrayList<>();
      for (Link link : links) {
        StreamStateHandle handle =
            handles.size() >= reused
                ? link.handle
                : new PlaceholderStreamStateHandle(
                    link.handle.getStreamStateHandleID(),
                    link.handle.getStateSize(),
                    FileMergingSnapshotManager.isFileMergingHandle(link.handle));
        handles.add(HandleAndLocalPath.of(handle, link.file.name()));
      }
      return handles;
    }

    private CheckpointStateOutputStream open(CheckpointedStateScope scope) throws IOException {
      CheckpointStateOutputStream out = streams.createCheckpointStateOutputStream(scope);
      snapshotCloseableRegistry.registerCloseable(out);
      return out;
    }

    private StreamStateHandle finish(CheckpointStateOutputStream out) throws IOException {
      if (!snapshotCloseableRegistry.unregisterCloseable(out)) {
        throw new InterruptedIOException("The checkpoint was cancelled.");
      }
      StreamStateHandle handle = requireNonNull(out.closeAndGetHandle());
      written.add(handle);
      return handle;
    }

    private void discardWritten() {
      try {
        StateUtil.bestEffortDiscardAllStateObjects(written);
      } catch (Exception e) {
        LOG.warn(
            "Spillway could not delete the files of failed checkpoint {}.", plan.checkpointId, e);
      }
    }
  }
}
