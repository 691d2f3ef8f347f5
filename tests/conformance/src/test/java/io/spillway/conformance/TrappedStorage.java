package io.spillway.conformance;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.CheckpointStateOutputStream;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PhysicalStateHandleID;
import org.apache.flink.runtime.state.SavepointKeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;

/** Checkpoint storage, each of whose I/O calls passes the {@link Trap}. */
final class TrappedStorage {
  /** The streams that have been opened and not closed. */
  final Set<Object> open = ConcurrentHashMap.newKeySet();

  CheckpointStreamFactory writing(CheckpointStreamFactory inner) {
    return new CheckpointStreamFactory() {
      @Override
      public CheckpointStateOutputStream createCheckpointStateOutputStream(
          CheckpointedStateScope scope) throws IOException {
        Trap.STORAGE.passChecked();
        return new Output(inner.createCheckpointStateOutputStream(scope));
      }

      @Override
      public boolean canFastDuplicate(StreamStateHandle handle, CheckpointedStateScope scope) {
        return false;
      }

      @Override
      public List<StreamStateHandle> duplicate(
          List<StreamStateHandle> handles, CheckpointedStateScope scope) {
        throw new UnsupportedOperationException();
      }
    };
  }

  KeyedStateHandle reading(KeyedStateHandle handle) {
    if (handle instanceof KeyGroupsStateHandle) {
      KeyGroupsStateHandle groups = (KeyGroupsStateHandle) handle;
      StreamStateHandle file = new Handle(groups.getDelegateStateHandle());
      return handle instanceof SavepointKeyedStateHandle
          ? new KeyGroupsSavepointStateHandle(groups.getGroupRangeOffsets(), file)
          : new KeyGroupsStateHandle(groups.getGroupRangeOffsets(), file);
    }
    IncrementalRemoteKeyedStateHandle chain = (IncrementalRemoteKeyedStateHandle) handle;
    return new IncrementalRemoteKeyedStateHandle(
        chain.getBackendIdentifier(),
        chain.getKeyGroupRange(),
        chain.getCheckpointId(),
        reading(chain.getSharedState()),
        reading(chain.getPrivateState()),
        new Handle(chain.getMetaDataStateHandle()));
  }

  private List<HandleAndLocalPath> reading(List<HandleAndLocalPath> files) {
    return files.stream()
        .map(file -> HandleAndLocalPath.of(new Handle(file.getHandle()), file.getLocalPath()))
        .collect(Collectors.toList());
  }

  private final class Output extends CheckpointStateOutputStream {
    private final CheckpointStateOutputStream inner;

    Output(CheckpointStateOutputStream inner) {
      this.inner = inner;
      open.add(this);
    }

    @Override
    public void write(int oneByte) throws IOException {
      write(new byte[] {(byte) oneByte}, 0, 1);
    }

    /** Flushes, so that there is a file to leave behind. */
    @Override
    public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
      inner.write(bytes, offset, length);
      flush();
    }

    @Override
    public void flush() throws IOException {
      inner.flush();
      Trap.STORAGE.passChecked();
    }

    @Override
    public void sync() throws IOException {
      flush();
    }

    @Override
    public long getPos() throws IOException {
      Trap.STORAGE.passChecked();
      return inner.getPos();
    }

    @Override
    public StreamStateHandle closeAndGetHandle() throws IOException {
      Trap.STORAGE.passChecked();
      open.remove(this);
      return inner.closeAndGetHandle();
    }

    /** Waits for a write, as the streams of Flink's file systems do. */
    @Override
    public synchronized void close() throws IOException {
      open.remove(this);
      inner.close();
      Trap.STORAGE.passChecked();
    }
  }

  private final class Handle implements StreamStateHandle {
    private static final long serialVersionUID = 1L;

    private final StreamStateHandle inner;

    Handle(StreamStateHandle inner) {
      this.inner = inner;
    }

    @Override
    public FSDataInputStream openInputStream() throws IOException {
      Trap.STORAGE.passChecked();
      return new Input(inner.openInputStream());
    }

    @Override
    public Optional<byte[]> asBytesIfInMemory() {
      return Optional.empty();
    }

    @Override
    public PhysicalStateHandleID getStreamStateHandleID() {
      return inner.getStreamStateHandleID();
    }

    @Override
    public void discardState() throws Exception {
      inner.discardState();
    }

    @Override
    public long getStateSize() {
      return inner.getStateSize();
    }
  }

  private final class Input extends FSDataInputStream {
    /** Short reads put faults in the middle of blocks. */
    private static final int MAX_READ_BYTES = 16 << 10;

    private final FSDataInputStream inner;

    Input(FSDataInputStream inner) {
      this.inner = inner;
      open.add(this);
    }

    @Override
    public int read() throws IOException {
      Trap.STORAGE.passChecked();
      return inner.read();
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
      Trap.STORAGE.passChecked();
      return inner.read(into, offset, Math.min(length, MAX_READ_BYTES));
    }

    @Override
    public void seek(long position) throws IOException {
      Trap.STORAGE.passChecked();
      inner.seek(position);
    }

    @Override
    public long getPos() throws IOException {
      return inner.getPos();
    }

    @Override
    public void close() throws IOException {
      open.remove(this);
      inner.close();
      Trap.STORAGE.passChecked();
    }
  }
}
