package io.spillway.restore;

import io.spillway.codec.KeyCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.limits.Limit;
import io.spillway.state.KnownState;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.StreamCompressionDecorator;

/**
 * Reads a checkpoint or native savepoint of hashmap. It has no lengths, so all is deserialized, an
 * element at a time.
 */
final class HashmapReader extends GroupReader {
  private final DataOutputSerializer namespace = new DataOutputSerializer(64);
  private final DataOutputSerializer record = new DataOutputSerializer(256);

  HashmapReader(Destination<?> destination) {
    super(destination);
  }

  @Override
  void noteOrigin(Destination.Header header) {
    destination.origin.noteHashmap();
  }

  /** This format has entries for empty lists and maps. */
  @Override
  boolean keepsBytesOf(KnownState<?, ?, ?> state) {
    return !state.hasParts();
  }

  @Override
  void readGroup(
      int keyGroup,
      InputStream stream,
      StreamCompressionDecorator compression,
      List<Loader> loaders)
      throws IOException {
    if (new DataInputStream(stream).readInt() != keyGroup) {
      throw new IOException(
          "Key group "
              + keyGroup
              + " is not where a checkpoint of hashmap has it. If another backend wrote this one,"
              + " run the job on that, take a canonical savepoint with 'flink savepoint --type"
              + " canonical', and restore from that.");
    }
    try (InputStream decompressed = compression.decorateWithCompression(stream)) {
      Recorder in = new Recorder(decompressed);
      for (int states = loaders.size(); states > 0; states--) {
        Loader loader = loaders.get(in.plain.readShort());
        for (int entries = in.plain.readInt(); entries > 0; entries--) {
          if (loader.timers != null) {
            record.clear();
            in.copy(loader.timers.serializer, record);
            loader.timers.apply(destination.positionOf(keyGroup), record.getCopyOfBuffer(), false);
          } else {
            try {
              readEntry(loader, destination.positionOf(keyGroup), in);
            } catch (Limit.Exceeded e) {
              throw e.in(loader.state().metaInfo.getName());
            }
          }
        }
      }
    }
  }

  private void readEntry(Loader loader, int group, Recorder in) throws IOException {
    KeyCodec keys = loader.keys();
    namespace.clear();
    keys.endPart(Limit.NAMESPACE, in.copy(keys.namespaces.serializer, namespace), namespace);
    record.clear();
    keys.endPart(Limit.KEY, in.copy(keys.keys.serializer, record), record);
    record.write(namespace.getSharedBuffer(), 0, namespace.length());
    KnownState<?, ?, ?> state = loader.state();
    if (state.isMap()) {
      readMap(loader, group, record.getCopyOfBuffer(), in);
    } else if (state.hasParts()) {
      TypeSerializer<?> elements = ((ListSerializer<?>) loader.values()).getElementSerializer();
      ListBuilder list =
          new ListBuilder(destination.storage.records, state.id, group, record.getCopyOfBuffer());
      for (int left = in.plain.readInt(); left > 0; left--) {
        Limit.VALUE.check(in.copy(elements, list.nextElement()));
      }
      list.finish();
    } else {
      int keyLength = record.length();
      Limit.VALUE.check(in.copy(loader.values(), record));
      destination.storage.records.put(state.id, group, record, keyLength);
    }
  }

  private void readMap(Loader loader, int group, byte[] key, Recorder in) throws IOException {
    MapSerializer<?, ?> serializer = (MapSerializer<?, ?>) loader.values();
    for (int left = in.plain.readInt(); left > 0; left--) {
      record.clear();
      int start = RecordBatch.beginField(record);
      Limit.MAP_KEY.check(in.copy(serializer.getKeySerializer(), record));
      RecordBatch.endField(record, start);
      start = RecordBatch.beginField(record);
      boolean isNull = in.plain.readBoolean();
      record.writeBoolean(isNull);
      if (!isNull) {
        Limit.VALUE.check(in.copy(serializer.getValueSerializer(), record));
      }
      RecordBatch.endField(record, start);
      loader.maps().add(group, key, record);
    }
  }
}
