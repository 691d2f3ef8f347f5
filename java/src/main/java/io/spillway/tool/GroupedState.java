package io.spillway.tool;

import io.spillway.foreign.FlinkHeader;
import io.spillway.foreign.GroupReader;
import io.spillway.foreign.Schema;
import io.spillway.format.EntryVisitor;
import io.spillway.format.FormatException;
import io.spillway.format.Handles;
import io.spillway.format.RestoreStream;
import io.spillway.format.StoredState;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.util.function.ThrowingRunnable;

/** One subtask's keyed state in the canonical format or in hashmap's. */
final class GroupedState extends KeyedState {
  private final KeyGroupsStateHandle handle;
  private final int totalGroups;
  private final byte[] header;
  private final List<Schema> schemas;

  GroupedState(KeyGroupsStateHandle handle, int totalGroups, ClassLoader classes)
      throws IOException {
    // No metric will ever name its keys, so any secret that lasts will do.
    super(
        handle.getKeyGroupRange(),
        UUID.nameUUIDFromBytes(
            handle.getStateHandleId().toString().getBytes(StandardCharsets.UTF_8)));
    this.handle = handle;
    this.totalGroups = totalGroups;
    long length = Math.min(GroupReader.startsOf(handle).getMin(), handle.getStateSize());
    try (InputStream in = new RestoreStream(handle, new CloseableRegistry())) {
      header = in.readNBytes((int) Math.max(0, Math.min(length, Integer.MAX_VALUE)));
    } catch (IOException e) {
      throw FormatException.unreadable(name(), e);
    }
    schemas = parse(header, name()).schemas(classes, Set.of());
  }

  @Override
  Format format() {
    return GroupReader.isCanonical(handle) ? Format.CANONICAL : Format.HASHMAP;
  }

  @Override
  List<StoredState> states() {
    return schemas.stream().map(schema -> schema.state).collect(Collectors.toList());
  }

  @Override
  byte[] flinkHeader() {
    return header;
  }

  @Override
  List<String> unreadableStates() {
    return namesOf(schemas, schema -> format() == Format.HASHMAP && !schema.knowsAll());
  }

  @Override
  List<String> ungroupedMaps() {
    return namesOf(schemas, KeyedState::isUngroupedMap);
  }

  /** Adds what each key group takes in the file. That needs no class. */
  void addStoredBytes(long[] bytesByKeyGroup) {
    long end = handle.getStateSize();
    for (int group = range.getEndKeyGroup(); group >= range.getStartKeyGroup(); group--) {
      long start = handle.getOffsetForKeyGroup(group);
      bytesByKeyGroup[group] += start == 0 ? 0 : end - start;
      end = start == 0 ? end : start;
    }
  }

  @Override
  void visit(EntryVisitor visitor, Progress progress) throws IOException {
    LongConsumer reading = progress.part();
    Guard guard = new Guard(visitor);
    try (RestoreStream in = new RestoreStream(handle, new CloseableRegistry())) {
      guard.beforeEntry = () -> reading.accept(in.getPos());
      GroupReader.of(handle, totalGroups, schemas, guard).read(in, FlinkHeader.compresses(header));
    } catch (IOException | RuntimeException e) {
      if (guard.isInside) {
        throw e;
      }
      throw explain(e, name());
    }
  }

  private String name() {
    return Handles.nameOf(handle.getDelegateStateHandle());
  }

  /** Tells a failure of the visitor from one of the file. */
  private static final class Guard implements EntryVisitor {
    Runnable beforeEntry = () -> {};
    boolean isInside;

    private final EntryVisitor visitor;

    Guard(EntryVisitor visitor) {
      this.visitor = visitor;
    }

    @Override
    public void begin(int keyGroup, int state, byte[] key) throws IOException {
      beforeEntry.run();
      call(() -> visitor.begin(keyGroup, state, key));
    }

    @Override
    public void piece(byte[] mapKey, byte[] value) throws IOException {
      call(() -> visitor.piece(mapKey, value));
    }

    @Override
    public void end() throws IOException {
      call(visitor::end);
    }

    private void call(ThrowingRunnable<IOException> method) throws IOException {
      isInside = true;
      method.run();
      isInside = false;
    }
  }
}
