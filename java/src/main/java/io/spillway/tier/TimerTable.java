package io.spillway.tier;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.Limit;
import io.spillway.codec.RecordBatch;
import io.spillway.hot.HotTable;
import io.spillway.hot.Layout;
import io.spillway.hot.Segment;
import io.spillway.size.HeapLayout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.jspecify.annotations.Nullable;

/**
 * Which timers a queue has, wherever they are: a hot table for each key group, and a queue in the
 * store. The queue decides where each timer goes, and keeps the hot ones in order.
 */
@Internal
public final class TimerTable<T> implements HotState {
  private static final int ADDS_BETWEEN_SAMPLES = 127;

  /** A share of the queue's array. */
  private static final int OVERHEAD_BYTES = 2 * HeapLayout.REFERENCE_BYTES;

  /** Its number in the store. */
  public final int state;

  public final Guard guard;

  private final Tiers tiers;
  private final Traffic traffic;
  private final @Nullable HotTable[] hot;
  private final BitSet used = new BitSet();
  private final DataOutputSerializer out = new DataOutputSerializer(64);
  private final DataInputDeserializer in = new DataInputDeserializer();
  private TypeSerializer<T> serializer;
  private long coldSize;
  private long timerBytes;
  private int addsUntilSample;

  TimerTable(Tiers tiers, Traffic traffic, TypeSerializer<T> serializer) {
    this.guard = new Guard(traffic.name, tiers);
    this.tiers = tiers;
    this.traffic = traffic;
    this.state = traffic.state;
    this.serializer = serializer;
    this.hot = new HotTable[tiers.groups()];
  }

  public TypeSerializer<T> serializer() {
    return serializer;
  }

  /** The new serializer must read the bytes of the old one. */
  public void useSerializer(TypeSerializer<T> compatible) {
    serializer = compatible;
  }

  public long coldSize() {
    return coldSize;
  }

  /** The heap that one timer takes. */
  public long timerBytes() {
    return timerBytes;
  }

  /** Comes before a timer is added or deleted. Any state may move during this call. */
  public void beforeAccess() {
    traffic.otherLookups++;
    tiers.beforeAccess();
  }

  public boolean isHot(int group, T timer) {
    int hash = hash(timer);
    HotTable table = hot[group];
    return table != null && table.segment(hash).find(hash, timer, timer) >= 0;
  }

  /** Adds a new timer, which must be in neither tier. */
  public void addHot(int group, T timer) {
    addHot(group, timer, tiers.stamps.born());
  }

  /** Adds a timer that is not hot, unless the store has it. */
  public void addCold(int group, T timer) {
    noteMiss();
    store(group, timer, tiers.stamps.born());
  }

  /** Deletes a hot timer, and returns the object that the table had. */
  @SuppressWarnings("unchecked")
  public @Nullable T removeHot(int group, T timer) {
    int hash = hash(timer);
    HotTable table = hot[group];
    if (table == null) {
      return null;
    }
    Segment segment = table.segment(hash);
    int slot = segment.find(hash, timer, timer);
    if (slot < 0) {
      return null;
    }
    T held = (T) segment.key(slot);
    if (tiers.changes.mustLogDeletion(segment.stamp(slot))) {
      tiers.changes.logDeletion(
          NativeStore.partition(state, group), bytesOf(held), segment.stamp(slot));
    }
    table.remove(segment, slot);
    return held;
  }

  public void removeCold(int group, T timer) {
    noteMiss();
    synchronized (tiers) {
      coldSize -=
          tiers.store.removeTimer(NativeStore.partition(state, group), bytesOf(timer)) ? 1 : 0;
    }
  }

  /** Moves a hot timer to the store. */
  public void spill(int group, T timer) {
    int hash = hash(timer);
    HotTable table = requireNonNull(hot[group]);
    Segment segment = table.segment(hash);
    int slot = segment.find(hash, timer, timer);
    store(group, timer, segment.stamp(slot));
    table.remove(segment, slot);
  }

  /**
   * Moves the earliest few spilled timers to the heap, passes them on in order, and returns their
   * size.
   */
  public int fetchEarliest(Consumer<T> fetched) {
    byte[] records;
    synchronized (tiers) {
      records = tiers.store.takeFirstTimers(state);
    }
    for (RecordBatch batch = new RecordBatch(records); batch.next(); ) {
      T timer = read(batch);
      ByteBuffer stampAndGroup = ByteBuffer.wrap(batch.copyValue());
      addHot(stampAndGroup.getChar(Integer.BYTES), timer, stampAndGroup.getInt(0));
      coldSize--;
      traffic.readBytes += batch.keyLength();
      fetched.accept(timer);
    }
    return records.length;
  }

  /** The timer in the key of the batch's current record. */
  public T read(RecordBatch record) {
    try {
      return serializer.deserialize(record.key(in));
    } catch (Throwable e) {
      throw guard.failure("deserialize a timer", e);
    }
  }

  @Override
  public void forEachHotTable(ObjIntConsumer<HotTable> visitor) {
    used.stream().forEach(group -> visitor.accept(requireNonNull(hot[group]), group));
  }

  @Override
  public SegmentEncoder encoder(boolean withValues) {
    return new Encoder<>(guard.state, serializer);
  }

  private void noteMiss() {
    tiers.noteMiss(traffic);
    traffic.blindMisses++;
  }

  private void addHot(int group, T timer, int stamp) {
    if (--addsUntilSample < 0) {
      addsUntilSample = ADDS_BETWEEN_SAMPLES;
      timerBytes = OVERHEAD_BYTES + tiers.objectSizer.sizeOf(timer);
    }
    HotTable table = hot[group];
    if (table == null) {
      table = new HotTable(Layout.KEYS_ONLY, tiers.ledger, tiers.stamps);
      hot[group] = table;
      used.set(group);
    }
    table.insert(hash(timer), timer, timer, timer, timerBytes, stamp);
  }

  private void store(int group, T timer, int stamp) {
    synchronized (tiers) {
      coldSize +=
          tiers.store.addTimer(NativeStore.partition(state, group), bytesOf(timer), stamp) ? 1 : 0;
      traffic.writtenBytes += out.length();
    }
  }

  private DataOutputSerializer bytesOf(T timer) {
    try {
      out.clear();
      serializer.serialize(timer, out);
      Limit.TIMER.check(out.length());
      return out;
    } catch (Throwable e) {
      throw guard.failure("serialize a timer", e);
    }
  }

  private static int hash(Object timer) {
    return StateTable.hash(timer, VoidNamespace.INSTANCE);
  }

  private static final class Encoder<T> extends SegmentEncoder {
    private final TypeSerializer<T> serializer;

    Encoder(String stateName, TypeSerializer<T> serializer) {
      super(stateName);
      this.serializer = serializer;
    }

    @Override
    SegmentEncoder duplicate() {
      return new Encoder<>(stateName, serializer.duplicate());
    }

    @Override
    @SuppressWarnings("unchecked")
    void writeKey(Segment segment, int slot, DataOutputSerializer out) throws IOException {
      int start = out.length();
      serializer.serialize((T) segment.key(slot), out);
      Limit.TIMER.check(out.length() - start);
    }
  }
}
