package io.spillway.timer;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeStore;
import io.spillway.codec.RecordBatch;
import io.spillway.hot.HeapAccount;
import io.spillway.hot.HotTable;
import io.spillway.hot.Layout;
import io.spillway.hot.Segment;
import io.spillway.jit.OutOfLine;
import io.spillway.key.TimerForm;
import io.spillway.limits.Failures;
import io.spillway.limits.Limit;
import io.spillway.size.HeapLayout;
import io.spillway.snapshot.HotState;
import io.spillway.snapshot.SegmentEncoder;
import io.spillway.table.AccessCounters;
import io.spillway.table.EntryKey;
import io.spillway.table.EqualKeyIndex;
import io.spillway.table.Tiers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Which timers a queue has, wherever they are: a hot table for each key group, and a queue in the
 * store. The queue decides where each timer goes, and keeps the hot ones in order. Timers are in
 * their {@linkplain TimerForm normal form}.
 */
final class TimerTable<T> implements HotState {
  private static final int ADDS_BETWEEN_SAMPLES = 127;

  /** A share of the queue's array. */
  private static final int OVERHEAD_BYTES = 2 * HeapLayout.REFERENCE_BYTES;

  /** Its number in the store. */
  final int state;

  final Failures failures;
  final HeapAccount account;

  private final Tiers tiers;
  private final AccessCounters counters;
  private final @Nullable HotTable[] hot;
  private final BitSet used = new BitSet();
  private int usedCount;
  private final DataOutputSerializer out = new DataOutputSerializer(64);
  private final DataInputDeserializer in = new DataInputDeserializer();
  private final EqualKeyIndex equalTimers;
  private TypeSerializer<T> serializer;

  /** Null until the job has registered the queue, whose timers are only bytes till then. */
  private @Nullable TimerForm<T> form;

  private long coldSize;
  private long timerBytes;
  private int addsUntilSample;

  TimerTable(Tiers tiers, AccessCounters counters, TypeSerializer<T> serializer) {
    this.failures = tiers.failuresOf(counters.name);
    this.tiers = tiers;
    this.counters = counters;
    this.state = counters.state;
    this.serializer = serializer;
    this.equalTimers = new EqualKeyIndex(tiers, counters.name, state);
    this.account = new HeapAccount(tiers.ledger);
    this.hot = new HotTable[tiers.groups()];
    synchronized (tiers) {
      // The priority of any other element may go on after its first eight bytes.
      tiers.store.declareTimers(state, serializer instanceof TimerSerializer);
    }
  }

  TypeSerializer<T> serializer() {
    return serializer;
  }

  /** The form's serializer must read the bytes of the one before. */
  void register(TimerForm<T> compatible) {
    serializer = compatible.serializer;
    form = compatible;
    synchronized (tiers) {
      tiers.store.markLoadable(state);
    }
  }

  TimerForm<T> form() {
    return requireNonNull(form);
  }

  /** Follows timers that a restore has put into the store. */
  void recount() {
    synchronized (tiers) {
      coldSize = tiers.store.entries(state);
    }
  }

  /** Adds a timer of a snapshot's, before the queue is registered. */
  void restore(int group, DataOutputSerializer timer) {
    store(group, timer, tiers.stamps.born());
  }

  long coldSize() {
    return coldSize;
  }

  /** Comes before a timer is added or deleted. Any state may move during this call. */
  void beforeAccess() {
    counters.otherLookups++;
    tiers.beforeAccess();
  }

  boolean isHot(int group, T timer) {
    int hash = hash(timer);
    HotTable table = hot[group];
    return table != null && table.segment(hash).find(hash, timer, timer) >= 0;
  }

  /** Adds a new timer, which must be in neither tier. */
  void addHot(int group, T timer) {
    addHot(group, timer, tiers.stamps.born());
  }

  /** Adds a timer that is not hot, unless the store has it. */
  void addCold(int group, T timer) {
    noteMiss();
    if (findEqual(group, timer) == null) {
      store(group, timer, tiers.stamps.born());
    }
  }

  /** Deletes a hot timer, and returns the object that the table had. */
  @SuppressWarnings("unchecked")
  @Nullable T removeHot(int group, T timer) {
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
    if (tiers.needsTombstone(segment.stamp(slot))) {
      tiers.logTombstone(NativeStore.partition(state, group), bytesOf(held), segment.stamp(slot));
    }
    remove(group, segment, slot);
    return held;
  }

  void removeCold(int group, T timer) {
    noteMiss();
    if (!form().goesByEquals(timer)) {
      unstore(group, bytesOf(timer));
      return;
    }
    byte[] bytes = findEqual(group, timer);
    if (bytes != null) {
      synchronized (tiers) {
        unstore(group, bytesOf(read(bytes, group)));
        equalTimers.remove(group, entryKeyOf(timer), bytes);
      }
    }
  }

  /** Moves a hot timer to the store. */
  void spill(int group, T timer) {
    int hash = hash(timer);
    HotTable table = requireNonNull(hot[group]);
    Segment segment = table.segment(hash);
    int slot = segment.find(hash, timer, timer);
    store(group, timer, segment.stamp(slot));
    remove(group, segment, slot);
  }

  /**
   * Moves the earliest few spilled timers to the heap, passes them on in order, and returns their
   * size.
   */
  int fetchEarliest(Consumer<T> fetched) {
    byte[] records;
    synchronized (tiers) {
      records = tiers.store.takeFirstTimers(state);
    }
    for (RecordBatch batch = new RecordBatch(records); batch.next(); ) {
      ByteBuffer stampAndGroup = ByteBuffer.wrap(batch.copyValue());
      int group = stampAndGroup.getChar(Integer.BYTES);
      T timer = read(batch.key(in), group);
      if (form().goesByEquals(timer)) {
        synchronized (tiers) {
          equalTimers.remove(group, entryKeyOf(timer), batch.copyKey());
        }
      }
      addHot(group, timer, stampAndGroup.getInt(0));
      coldSize--;
      counters.readBytes += batch.keyLength();
      fetched.accept(timer);
    }
    return records.length;
  }

  T read(DataInputDeserializer bytes, int group) {
    failures.activity.setSerializing(true);
    try {
      return form().read(bytes, group);
    } catch (Throwable e) {
      throw failures.failure("deserialize a timer", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  /** A timer in normal form, as the job gets it. */
  T forJob(T normal) {
    try {
      return form().fromNormal(normal);
    } catch (Throwable e) {
      throw failures.failure("deserialize a timer", e);
    }
  }

  @Override
  public void forEachHotTable(ObjIntConsumer<HotTable> visitor) {
    used.stream().forEach(group -> visitor.accept(requireNonNull(hot[group]), group));
  }

  @Override
  public SegmentEncoder encoder(boolean withValues) {
    return new Encoder<>(failures.state, form);
  }

  private void remove(int group, Segment segment, int slot) {
    HotTable table = requireNonNull(hot[group]);
    table.remove(segment, slot);
    if (table.size() == 0 && usedCount > tiers.keptPartitions()) {
      table.close();
      hot[group] = null;
      used.clear(group);
      usedCount--;
    }
  }

  private void noteMiss() {
    tiers.noteMiss(counters);
    counters.blindMisses++;
  }

  private void addHot(int group, T timer, int stamp) {
    if (--addsUntilSample < 0) {
      addsUntilSample = ADDS_BETWEEN_SAMPLES;
      timerBytes = OVERHEAD_BYTES + OutOfLine.get(() -> tiers.objectSizer.sizeOf(timer));
    }
    HotTable table = hot[group];
    if (table == null) {
      table = new HotTable(Layout.KEYS_ONLY, account, tiers.stamps);
      hot[group] = table;
      used.set(group);
      usedCount++;
    }
    table.insert(hash(timer), timer, timer, timer, timerBytes, stamp);
  }

  private void store(int group, T timer, int stamp) {
    store(group, bytesOf(timer), stamp);
    counters.writtenBytes += out.length();
    if (form().goesByEquals(timer)) {
      synchronized (tiers) {
        equalTimers.add(group, entryKeyOf(timer), out.getCopyOfBuffer(), this::indexedKey);
      }
    }
  }

  private void store(int group, DataOutputSerializer timer, int stamp) {
    synchronized (tiers) {
      coldSize += tiers.store.addTimer(NativeStore.partition(state, group), timer, stamp) ? 1 : 0;
    }
  }

  private void unstore(int group, DataOutputSerializer timer) {
    synchronized (tiers) {
      coldSize -= tiers.store.removeTimer(NativeStore.partition(state, group), timer) ? 1 : 0;
    }
  }

  /** Null if the store has no equal timer, or this one goes by its bytes. */
  private byte @Nullable [] findEqual(int group, T timer) {
    if (coldSize == 0 || !form().goesByEquals(timer)) {
      return null;
    }
    synchronized (tiers) {
      return equalTimers.find(group, entryKeyOf(timer), this::indexedKey);
    }
  }

  private @Nullable EntryKey indexedKey(byte[] bytes) {
    T timer = read(bytes, 0);
    return form().goesByEquals(timer) ? entryKeyOf(timer) : null;
  }

  private T read(byte[] bytes, int group) {
    return read(new DataInputDeserializer(bytes), group);
  }

  private static EntryKey entryKeyOf(Object normal) {
    TimerHeapInternalTimer<?, ?> timer = (TimerHeapInternalTimer<?, ?>) normal;
    return new EntryKey(
        TimerForm.keyOf(timer), new EntryKey(timer.getTimestamp(), timer.getNamespace()));
  }

  private DataOutputSerializer bytesOf(T timer) {
    failures.activity.setSerializing(true);
    try {
      out.clear();
      form().write(timer, out);
      Limit.TIMER.check(out.length());
      return out;
    } catch (Throwable e) {
      throw failures.failure("serialize a timer", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  private static int hash(Object timer) {
    return EntryKey.hash(timer, VoidNamespace.INSTANCE);
  }

  private static final class Encoder<T> extends SegmentEncoder {
    /** Null if there are no objects to write. */
    private final @Nullable TimerForm<T> form;

    Encoder(String stateName, @Nullable TimerForm<T> form) {
      super(stateName);
      this.form = form;
    }

    @Override
    protected SegmentEncoder duplicate() {
      return new Encoder<>(stateName, form == null ? null : form.duplicate());
    }

    @Override
    @SuppressWarnings("unchecked")
    protected void writeKey(Segment segment, int slot, DataOutputSerializer out)
        throws IOException {
      int start = out.length();
      requireNonNull(form).write((T) segment.key(slot), out);
      Limit.TIMER.check(out.length() - start);
    }
  }
}
