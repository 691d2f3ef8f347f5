package io.spillway.checkpoint;

import io.spillway.bridge.Selection;
import io.spillway.codec.ValueKind;
import io.spillway.format.StoredState;
import io.spillway.format.Table;
import io.spillway.snapshot.FrozenView;
import io.spillway.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.FullSnapshotResources;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyValueStateIterator;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.StreamCompressionDecorator;
import org.apache.flink.runtime.state.UncompressedStreamCompressionDecorator;
import org.apache.flink.runtime.state.metainfo.StateMetaInfoSnapshot;

/** A backend at a barrier, for readers on other threads. */
final class FrozenBackend<K> implements FullSnapshotResources<K> {
  /** A state's entries and then its parts, if it has any, for all states. Then the timer queues. */
  final List<FrozenTable> tables;

  final FrozenView view;

  /** Whether the blocks of Spillway's own format are compressed. */
  final boolean compresses;

  private final List<StateMetaInfoSnapshot> metaInfos;
  private final TypeSerializer<K> keySerializer;
  private final KeyGroupRange range;
  private final int totalGroups;
  private final StreamCompressionDecorator compression;

  FrozenBackend(
      AbstractKeyedStateBackend<K> backend,
      Storage storage,
      List<StateMetaInfoSnapshot> metaInfos,
      List<FrozenTable> tables,
      Selection selection,
      boolean compresses) {
    this.compresses = compresses;
    this.metaInfos = metaInfos;
    this.tables = tables;
    keySerializer = backend.getKeySerializer().duplicate();
    range = backend.getKeyGroupRange();
    totalGroups = backend.getNumberOfKeyGroups();
    compression = backend.getKeyGroupCompressionDecorator();

    // Last, so that no failure above leaves it open.
    view =
        storage.views.freezeEntries(
            tables.stream().map(table -> table.number).collect(Collectors.toList()), selection);
  }

  /** The serializers and the states, in Flink's own bytes. */
  byte[] flinkHeader() throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(1024);
    new KeyedBackendSerializationProxy<>(
            keySerializer,
            metaInfos,
            compression != UncompressedStreamCompressionDecorator.INSTANCE)
        .write(out);
    return out.getCopyOfBuffer();
  }

  /** The same states, for those who cannot read that. */
  List<StoredState> states() {
    return tables.stream()
        .filter(table -> table.description.role != Table.Role.PARTS)
        .map(table -> new StoredState(table.description.name, table.stateKind()))
        .collect(Collectors.toList());
  }

  @Override
  public List<StateMetaInfoSnapshot> getMetaInfoSnapshots() {
    return metaInfos;
  }

  @Override
  public KeyValueStateIterator createKVStateIterator() throws IOException {
    List<CanonicalSource> sources = new ArrayList<>();
    for (Iterator<FrozenTable> each = tables.iterator(); each.hasNext(); ) {
      FrozenTable table = each.next();
      if (table.holds(ValueKind.LIST)) {
        sources.add(new ListSource(view, table, each.next()));
      } else if (table.holds(ValueKind.MAP)) {
        sources.add(new MapSource(view, table, each.next()));
      } else {
        sources.add(new PlainSource(view, table));
      }
    }
    return new CanonicalIterator(sources, range, totalGroups, view::verify);
  }

  @Override
  public KeyGroupRange getKeyGroupRange() {
    return range;
  }

  @Override
  public TypeSerializer<K> getKeySerializer() {
    return keySerializer;
  }

  @Override
  public StreamCompressionDecorator getStreamCompressionDecorator() {
    return compression;
  }

  @Override
  public void release() {
    view.close();
  }
}
