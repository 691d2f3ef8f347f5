package io.spillway.large;

import io.spillway.codec.Head;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.config.Semantics;
import io.spillway.tier.Access;
import io.spillway.tier.StateTable;
import io.spillway.tier.Tiers;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.jspecify.annotations.Nullable;

/**
 * One state's lists or maps of type {@code C}, whole or large.
 *
 * <p>A collection that grows past a limit is <i>spread</i>: a {@link Head} takes its place, and its
 * parts become entries of a second table, which spill, load, expire and reach checkpoints one by
 * one. Only calls to the first table move state, so each operation starts with one and is then left
 * alone.
 */
@Internal
public abstract class LargeCollections<C> {
  /** The whole collections and the heads. */
  public final StateTable<Object> table;

  public final StateTable<Object> parts;
  final Tiers tiers;
  final UseMix uses;

  LargeCollections(Tiers tiers, StateTable<Object> table, StateTable<Object> parts, UseMix uses) {
    this.uses = uses;
    this.tiers = tiers;
    this.table = table;
    this.parts = parts;
  }

  /** Stores a collection that has elements in place of what the entry had. */
  public final void replace(int group, Object key, Object namespace, C whole) {
    trashIfLarge(group, key, namespace);
    store(group, key, namespace, whole);
  }

  public final void clear(int group, Object key, Object namespace) {
    trashIfLarge(group, key, namespace);
    table.remove(group, key, namespace);
  }

  /** Has both tables swept for what has expired. */
  public abstract void expire(long ttlMs, TtlTimeProvider clock);

  /** Reads a whole or large collection from any thread, with that thread's serializers. */
  @SuppressWarnings("unchecked")
  public final @Nullable C peek(
      int group,
      Object key,
      Object namespace,
      KeyCodec ownKeys,
      TypeSerializer<?> ownSerializer,
      Semantics semantics)
      throws IOException {
    Object stored =
        table.peek(group, key, namespace, ownKeys, ValueCodec.of(type(), ownSerializer, semantics));
    return stored instanceof Head
        ? peekLarge(group, (Head) stored, ownSerializer, semantics)
        : (C) stored;
  }

  /** Stores a collection that has elements, in an entry that has no head. */
  public final void store(int group, Object key, Object namespace, C whole) {
    table.put(group, key, namespace, whole);
    spreadIfOversize(group, key, namespace, whole);
  }

  abstract StateDescriptor.Type type();

  abstract C peekLarge(int group, Head head, TypeSerializer<?> ownSerializer, Semantics semantics)
      throws IOException;

  /**
   * Whether the collection that the table saw last should be held to the limit for spilled ones.
   */
  abstract boolean coldLimitApplies();

  /** Makes the collection's parts, and returns their head. */
  abstract Head spread(int group, Long id, C whole, long heapBytes, boolean toHeap);

  /** Returns what {@link Trash#add} takes. */
  abstract BooleanSupplier removal(int group, Head head);

  /**
   * The entry's value, for an operation on one element. A head if that is too large for such use. A
   * spilled one may be {@link io.spillway.codec.Packed}, if the caller allows it.
   */
  final @Nullable Object getForElement(
      int group, Object key, Object namespace, Access access, boolean allowsPacked) {
    uses.noteUseOfElement();
    Object stored = table.get(group, key, namespace, access, allowsPacked ? coldLimitBytes() : 0);
    return stored == null || stored instanceof Head
        ? stored
        : spreadIfOversize(group, key, namespace, stored);
  }

  final void trash(int group, Head head) {
    tiers.trash.add(parts, group, head, removal(group, head));
  }

  /** Must directly follow the call in which the table saw {@code whole}. */
  @SuppressWarnings("unchecked")
  private Object spreadIfOversize(int group, Object key, Object namespace, Object whole) {
    long limitBytes = coldLimitApplies() ? coldLimitBytes() : tiers.spreadAboveBytes(false);
    return table.last.bytes() > limitBytes ? spreadEntry(group, key, namespace, (C) whole) : whole;
  }

  /** Must directly follow the call in which the table saw {@code whole}. */
  final Head spreadEntry(int group, Object key, Object namespace, C whole) {
    Long id = tiers.numbers.newCollectionId();
    // The job may hold elements of a collection that was on the heap, and go on changing them.
    boolean toHeap = table.last.mayBeHeld();
    if (toHeap) {
      parts.pins.touchCollection(id, table.last.bytes());
    }
    Head head = spread(group, id, whole, table.last.bytes(), toHeap);
    tiers.withoutMoving(() -> table.put(group, key, namespace, head));
    tiers.noteMove();
    return head;
  }

  private long coldLimitBytes() {
    return uses.coldLimit(tiers.spreadAboveBytes(true));
  }

  /** Where no collection is large, a spilled one can be replaced without reading it. */
  private void trashIfLarge(int group, Object key, Object namespace) {
    uses.noteUseOfWhole();
    Object old =
        parts.isEmpty(group)
            ? null
            : table.get(group, key, namespace, Access.READ, coldLimitBytes());
    if (old instanceof Head) {
      trash(group, (Head) old);
    }
  }
}
