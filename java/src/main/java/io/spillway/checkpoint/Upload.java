package io.spillway.checkpoint;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.SnapshotPlan;
import io.spillway.format.DataFile;
import io.spillway.format.Manifest;
import io.spillway.format.Workers;
import io.spillway.snapshot.FrozenView;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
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
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The asynchronous phase of a checkpoint or a native savepoint: its data files, and a manifest. */
final class Upload {
  private static final Logger LOG = LoggerFactory.getLogger(Upload.class);

  /**
   * Each stream has a few copies of a record on the heap, so a larger one allows only one stream.
   */
  private static final long MAX_PARALLEL_RECORD_BYTES = Runtime.getRuntime().maxMemory() / 128;

  private final Target target;
  private final Sharing sharing;

  /** Dropped when the upload ends, which may be long before Flink confirms it. */
  private volatile @Nullable FrozenBackend<?> frozen;

  private @Nullable RunnableFuture<SnapshotResult<KeyedStateHandle>> task;
  private volatile boolean writing;

  Upload(FrozenBackend<?> frozen, Target target, Sharing sharing) {
    this.frozen = frozen;
    this.target = target;
    this.sharing = sharing;
  }

  RunnableFuture<SnapshotResult<KeyedStateHandle>> start(CloseableRegistry cancellation)
      throws IOException {
    task = new Work().toAsyncSnapshotFutureTask(cancellation);
    return task;
  }

  boolean hasEnded() {
    return frozen == null;
  }

  /** Cancelling closes the streams, which may wait for a write that hangs. */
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

  /** Whose snapshot it is, and where it goes. */
  static final class Target {
    final UUID backendId;
    final long checkpointId;
    final CheckpointStreamFactory streams;
    final int maxStreams;
    final @Nullable Path localDirectory;

    Target(
        UUID backendId,
        long checkpointId,
        CheckpointStreamFactory streams,
        int maxStreams,
        @Nullable Path localDirectory) {
      this.backendId = backendId;
      this.checkpointId = checkpointId;
      this.streams = streams;
      this.maxStreams = maxStreams;
      this.localDirectory = localDirectory;
    }
  }

  /** How a snapshot stands to earlier and later ones. */
  interface Sharing {
    /** Settles what it writes, and makes the view select that. It may wait. */
    Basis prepare(FrozenView view) throws InterruptedException;

    /** The first epoch whose changes it lacks, or zero if it shares no files. */
    int nextEpoch();

    /** Takes its files, or null if it has failed or was cancelled. */
    void end(@Nullable Chain written);
  }

  private final class Work extends AsyncSnapshotCallable<SnapshotResult<KeyedStateHandle>> {
    private final boolean isShared = sharing.nextEpoch() > 0;
    private final Collection<StreamStateHandle> written = new ConcurrentLinkedQueue<>();

    /** The open streams. A failure of one closes the others. */
    private final CloseableRegistry open = new CloseableRegistry();

    private @Nullable Chain chain;

    @Override
    protected SnapshotResult<KeyedStateHandle> callInternal() throws Exception {
      FrozenBackend<?> backend = requireNonNull(frozen);
      if (backend.tables.isEmpty()) {
        return SnapshotResult.empty();
      }
      Basis basis = sharing.prepare(backend.view);
      LocalCopy local = new LocalCopy(target.localDirectory, basis.kept);
      boolean complete = false;
      writing = true;
      try {
        snapshotCloseableRegistry.registerCloseable(open);
        SnapshotResult<KeyedStateHandle> result = write(backend, basis, local);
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
      sharing.end(chain);
    }

    private SnapshotResult<KeyedStateHandle> write(
        FrozenBackend<?> backend, Basis basis, LocalCopy local) throws IOException {
      List<Link> links = new ArrayList<>(basis.kept.links);
      links.addAll(writeFiles(backend, basis.plan, local));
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
      target.streams.reusePreviousStateHandle(
          basis.kept.links.stream().map(link -> link.handle).collect(Collectors.toList()));
      KeyedStateHandle localHandle =
          local.finish(
              target,
              backend.getKeyGroupRange(),
              manifest,
              isShared ? handles(links, 0) : List.of());
      chain = new Chain(links, localHandle == null ? null : target.localDirectory);
      List<HandleAndLocalPath> files = handles(links, basis.kept.links.size());
      KeyedStateHandle remote =
          new IncrementalRemoteKeyedStateHandle(
              target.backendId,
              backend.getKeyGroupRange(),
              target.checkpointId,
              isShared ? files : List.of(),
              isShared ? List.of() : files,
              manifestHandle,
              written.stream().mapToLong(StreamStateHandle::getStateSize).sum());
      return localHandle == null
          ? SnapshotResult.of(remote)
          : SnapshotResult.withLocalState(remote, localHandle);
    }

    /** Returns them in the order of their key groups. */
    private List<Link> writeFiles(FrozenBackend<?> backend, SnapshotPlan plan, LocalCopy local)
        throws IOException {
      SortedMap<Integer, Link> byGroup = new ConcurrentSkipListMap<>();
      List<ThrowingRunnable<IOException>> work = new ArrayList<>();
      for (int position = 0; position < plan.fileEnds.length; position++) {
        int from = position == 0 ? 0 : plan.fileEnds[position - 1];
        int to = plan.fileEnds[position];
        work.add(
            () -> {
              UUID id = UUID.randomUUID();
              try (CheckpointStateOutputStream out =
                      open(
                          isShared
                              ? CheckpointedStateScope.SHARED
                              : CheckpointedStateScope.EXCLUSIVE);
                  OutputStream both = local.alsoTo(DataFile.nameOf(id), out)) {
                DataFile file = new GroupWriter(backend, plan.selection, both, id).write(from, to);
                if (file != null) {
                  byGroup.put(from, new Link(file, finish(out), sharing.nextEpoch()));
                }
              }
            });
      }
      boolean isParallel =
          work.size() > 1 && backend.view.largestRecordBytes() <= MAX_PARALLEL_RECORD_BYTES;
      Workers.run("spillway-upload", isParallel ? target.maxStreams : 1, work, open);
      backend.view.verify();
      if (!byGroup.isEmpty()) {
        byGroup.computeIfPresent(
            byGroup.lastKey(),
            (group, last) -> new Link(last.file.asLast(), last.handle, last.nextEpoch));
      }
      return new ArrayList<>(byGroup.values());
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
      CheckpointStateOutputStream out = target.streams.createCheckpointStateOutputStream(scope);
      open.registerCloseable(out);
      return out;
    }

    private StreamStateHandle finish(CheckpointStateOutputStream out) throws IOException {
      if (!open.unregisterCloseable(out)) {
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
            "Spillway could not delete the files of failed checkpoint {}.", target.checkpointId, e);
      }
    }
  }
}
