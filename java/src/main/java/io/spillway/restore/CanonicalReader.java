package io.spillway.restore;

import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueCodec;
import io.spillway.limits.Limit;
import io.spillway.state.KnownState;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.CompositeKeySerializationUtils;
import org.apache.flink.runtime.state.FullSnapshotUtil;
import org.apache.flink.runtime.state.StreamCompressionDecorator;

/** Reads a canonical savepoint. Unlike Flink's reader, it never holds a large list whole. */
final class CanonicalReader extends GroupReader {
  /** A longer list is cut between its elements, which only their serializer can find. */
  private static final int MAX_UNREAD_LIST_BYTES = 256 << 10;

  private final int prefixBytes;
  private final KeyOrder order = new KeyOrder();
  private final DataInputDeserializer keyIn = new DataInputDeserializer();
  private final DataOutputSerializer record = new DataOutputSerializer(256);

  CanonicalReader(Destination<?> destination) {
    super(destination);
    prefixBytes =
        CompositeKeySerializationUtils.computeRequiredBytesInKeyGroupPrefix(
            destination.totalGroups);
  }

  @Override
  void noteOrigin(Destination.Header header) {
    destination.origin.noteCanonical(header.marked, order);
  }

  /** This format repeats the key for each element of a map. */
  @Override
  boolean keepsBytesOf(KnownState<?, ?, ?> state) {
    return !state.isMap();
  }

  @Override
  void readGroup(
      int keyGroup,
      InputStream stream,
      StreamCompressionDecorator compression,
      List<Loader> loaders)
      throws IOException {
    try (InputStream decompressed = compression.decorateWithCompression(stream)) {
      Recorder in = new Recorder(decompressed);
      order.beginGroup();
      for (int state = in.plain.readUnsignedShort();
          state != FullSnapshotUtil.END_OF_KEY_GROUP_MARK; ) {
        byte[] key = new byte[in.plain.readInt()];
        in.plain.readFully(key);
        Loader loader = loaders.get(state);
        try {
          readValue(loader, destination.positionOf(keyGroup), key, in.plain.readInt(), in);
        } catch (Limit.Exceeded e) {
          throw e.in(loader.state().metaInfo.getName());
        }
        state = FullSnapshotUtil.hasMetaDataFollowsFlag(key) ? in.plain.readUnsignedShort() : state;
      }
    }
  }

  private void readValue(Loader loader, int group, byte[] key, int length, Recorder in)
      throws IOException {
    int keyLength = key.length - prefixBytes;
    keyIn.setBuffer(key, prefixBytes, keyLength);
    record.clear();
    if (loader.timers != null) {
      in.plain.skipBytesToRead(length);
      loader.timers.apply(group, Arrays.copyOfRange(key, prefixBytes, key.length), false);
      return;
    }
    KnownState<?, ?, ?> state = loader.state();
    if (state.isMap() || keyLength > Limit.KEY.maxBytes) {
      // Nothing marks where the map's key starts. Only reading what comes before it can tell.
      loader.keys().skip(keyIn);
    }
    order.note(state, key, prefixBytes, state.isMap() ? keyIn.getPosition() : key.length);
    if (state.isMap()) {
      int split = keyIn.getPosition();
      Limit.MAP_KEY.check(key.length - split);
      Limit.checkRecordValue(length);
      RecordBatch.writeField(record, key, split, key.length - split);
      int start = RecordBatch.beginField(record);
      in.copy(length, record);
      RecordBatch.endField(record, start);
      loader.maps().add(group, Arrays.copyOfRange(key, prefixBytes, split), record);
    } else if (state.hasParts() && length > MAX_UNREAD_LIST_BYTES) {
      readLargeList(
          loader,
          new ListBuilder(
              destination.storage.records,
              state.id,
              group,
              Arrays.copyOfRange(key, prefixBytes, key.length)),
          length,
          in);
    } else {
      Limit.VALUE.check(length);
      record.write(key, prefixBytes, keyLength);
      if (state.hasParts()) {
        record.writeByte(ValueCodec.INLINE);
      }
      in.copy(length, record);
      destination.storage.records.put(state.id, group, record, keyLength);
    }
  }

  private static void readLargeList(Loader loader, ListBuilder list, int length, Recorder in)
      throws IOException {
    TypeSerializer<?> elements = ((ListSerializer<?>) loader.values()).getElementSerializer();
    for (int left = length - in.copy(elements, list.nextElement());
        left > 0;
        left -= 1 + in.copy(elements, list.nextElement())) {
      in.plain.readByte();
    }
    list.finish();
  }
}
