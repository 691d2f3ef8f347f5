package io.spillway.foreign;

import io.spillway.format.EntryVisitor;
import io.spillway.format.SnappyFrames;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.apache.flink.runtime.state.FullSnapshotUtil;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.SnappyStreamCompressionDecorator;
import org.apache.flink.runtime.state.StreamCompressionDecorator;

/** Reads a canonical savepoint. It has no checksums, so each record is checked to be plausible. */
final class CanonicalReader extends GroupReader {
  private final FlatRecords records;

  CanonicalReader(
      KeyGroupsStateHandle handle, int totalGroups, List<Schema> schemas, EntryVisitor visitor) {
    super(handle, schemas, visitor);
    records = new FlatRecords(schemas, totalGroups, visitor);
  }

  @Override
  void readGroup(int keyGroup, InputStream stream, StreamCompressionDecorator compression)
      throws IOException {
    long maxBytes =
        handle.getStateSize()
            * (compression instanceof SnappyStreamCompressionDecorator
                ? SnappyFrames.MAX_RATIO
                : 1);
    try (InputStream decompressed = compression.decorateWithCompression(stream)) {
      Recorder in = new Recorder(decompressed);
      for (int state = in.plain.readUnsignedShort();
          state != FullSnapshotUtil.END_OF_KEY_GROUP_MARK; ) {
        int length = in.plain.readInt();
        require(
            state < schemas.size() && length >= records.prefixBytes && length <= maxBytes,
            keyGroup);
        byte[] key = new byte[length];
        in.plain.readFully(key);
        length = in.plain.readInt();
        require(records.keyGroupOf(key) == keyGroup && length >= 0 && length <= maxBytes, keyGroup);
        records.add(state, key, length, in);
        state = FullSnapshotUtil.hasMetaDataFollowsFlag(key) ? in.plain.readUnsignedShort() : state;
      }
      records.finish();
    }
  }
}
