package io.spillway.tool;

import static java.util.Objects.requireNonNull;

import io.spillway.foreign.FlinkHeader;
import io.spillway.format.EntryVisitor;
import io.spillway.format.StoredState;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.FullSnapshotUtil;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.UncompressedStreamCompressionDecorator;
import org.jspecify.annotations.Nullable;

/**
 * Writes a subtask's state in Flink's canonical format. Flink's own writer needs the job's
 * serializers, and each list as one array.
 *
 * <p>A flag in a key says that a state's number follows the record. Here every key has it, which
 * costs two bytes and spares looking at the next record.
 */
final class CanonicalWriter implements EntryVisitor {
  private static final int BUFFER_BYTES = 64 << 10;

  /** The longest array that every JVM allows. */
  private static final long MAX_LIST_BYTES = Integer.MAX_VALUE - 16L;

  private final List<StoredState> states;
  private final FSDataOutputStream file;
  private final ListSpool list;
  private final KeyGroupRangeOffsets offsets;
  private final StreamCompressionDecorator compression;
  private final byte[] prefix;
  private @Nullable DataOutputStream groupOut;
  private int keyGroup = -1;
  private int state;
  private byte[] key = {};

  private CanonicalWriter(
      KeyedState source, int totalGroups, FSDataOutputStream file, ListSpool list) {
    states = source.states();
    this.file = file;
    this.list = list;
    offsets = new KeyGroupRangeOffsets(source.range);
    compression =
        FlinkHeader.compresses(source.flinkHeader())
            ? SnappyStreamCompressionDecorator.INSTANCE
            : UncompressedStreamCompressionDecorator.INSTANCE;
    prefix =
        new byte[CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(totalGroups)];
  }

  /** Returns where the key groups start. */
  static KeyGroupRangeOffsets write(
      KeyedState source, int totalGroups, FSDataOutputStream file, Progress progress)
      throws IOException {
    try (ListSpool list = new ListSpool()) {
      CanonicalWriter writer = new CanonicalWriter(source, totalGroups, file, list);
      file.write(source.flinkHeader());
      source.visit(writer, progress);
      writer.endGroup();
      return writer.offsets;
    }
  }

  @Override
  public void begin(int newKeyGroup, int newState, byte[] newKey) throws IOException {
    state = newState;
    key = newKey;
    if (newKeyGroup != keyGroup) {
      endGroup();
      keyGroup = newKeyGroup;
      offsets.setKeyGroupOffset(keyGroup, file.getPos());
      groupOut =
          new DataOutputStream(
              new BufferedOutputStream(compression.decorateWithCompression(file), BUFFER_BYTES));
      CompositeKeySerializationUtils.serializeKeyGroup(keyGroup, prefix);
      FullSnapshotUtil.setMetaDataFollowsFlagInKey(prefix);
    }
  }

  @Override
  public void piece(byte[] mapKey, byte[] value) throws IOException {
    if (!isList()) {
      startRecord(mapKey, value.length).write(value);
      return;
    }
    list.add(value);
    if (list.length() > MAX_LIST_BYTES) {
      throw new Failure(
          Failure.UNABLE,
          String.format(
              "State '%s' has a list of over 2 GiB in key group %d, which the canonical format"
                  + " cannot hold. Run the job on Spillway until that list is shorter.",
              states.get(state).name, keyGroup));
    }
  }

  @Override
  public void end() throws IOException {
    if (isList()) {
      list.drainTo(startRecord(new byte[0], (int) list.length()));
    }
  }

  private boolean isList() {
    return states.get(state).kind == StoredState.Kind.LIST;
  }

  /** Returns the stream, to which the value must go next. */
  private DataOutputStream startRecord(byte[] mapKey, int valueLength) throws IOException {
    DataOutputStream out = requireNonNull(groupOut);
    out.writeShort(state);
    out.writeInt(prefix.length + key.length + mapKey.length);
    out.write(prefix);
    out.write(key);
    out.write(mapKey);
    out.writeInt(valueLength);
    return out;
  }

  /** The decorator keeps the file open. */
  private void endGroup() throws IOException {
    if (groupOut != null) {
      groupOut.writeShort(FullSnapshotUtil.END_OF_KEY_GROUP_MARK);
      groupOut.close();
    }
  }
}
