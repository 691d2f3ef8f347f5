package io.spillway.state;

import io.spillway.alias.StateAliases;
import io.spillway.codec.ValueInput;
import io.spillway.key.PlainKeys;
import io.spillway.limits.Failures;
import io.spillway.limits.Limit;
import io.spillway.limits.LimitCheck;
import io.spillway.table.Access;
import io.spillway.table.Sharing;
import io.spillway.table.StateTable;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** Passes the elements of one state between it and the job, as its {@link Sharing} demands. */
final class Handover<T> {
  private static final int BUFFER_BYTES = 256;
  private static final int MAX_KEPT_BUFFER_BYTES = 64 << 10;

  /** How to read what the job is about to get. */
  final Access access;

  /** Null unless state holds objects that the job can change. */
  final @Nullable StateAliases<T> aliases;

  final TypeSerializer<T> serializer;

  private final Failures failures;
  private final LimitCheck<T> limit;
  private final boolean copiesIn;
  private final boolean copiesOut;
  private DataOutputSerializer out = new DataOutputSerializer(BUFFER_BYTES);

  @SuppressWarnings("unchecked")
  Handover(StateContext context, StateTable<?> table, StateAliases.Holder<T> holder) {
    serializer = (TypeSerializer<T>) table.codec.values.elementSerializer;
    failures = table.codec.failures;
    limit = failures.limit(Limit.VALUE, serializer);
    boolean copied = table.codec.sharing == Sharing.COPIED;
    boolean mutable = !serializer.isImmutableType();
    copiesIn = copied && !PlainKeys.allOf(serializer);
    copiesOut = copied && mutable;
    access = mutable && !copied ? Access.EXPOSE : Access.READ;
    aliases =
        table.codec.sharesMutableElements()
            ? new StateAliases<>(context.aliases, context.tiers, table, serializer, holder)
            : null;
  }

  /** Refuses an element that is too large, before anything changes. */
  void check(@Nullable T element) {
    limit.check(element);
  }

  /** What to store for an element of the job's. */
  T in(T element, int group, Object key, Object namespace, @Nullable Object mapKey) {
    return in(element, group, key, namespace, mapKey, true);
  }

  /** See {@link StateAliases#write}. */
  T in(
      T element,
      int group,
      Object key,
      Object namespace,
      @Nullable Object mapKey,
      boolean remembers) {
    if (aliases != null) {
      return aliases.write(element, group, key, namespace, mapKey, remembers);
    }
    return copiesIn ? throughBytes(element) : element;
  }

  /** A copy of an element that nothing of the job's can reach. */
  T copyIn(T element) {
    return copiesIn ? throughBytes(element) : failures.copy(serializer, element);
  }

  /** What the job gets for a stored element. */
  T out(T element, int group, Object key, Object namespace, @Nullable Object mapKey) {
    if (aliases != null) {
      aliases.read(element, group, key, namespace, mapKey);
    }
    return copyOut(element);
  }

  T copyOut(T element) {
    return copiesOut ? failures.copy(serializer, element) : element;
  }

  /** A copy would keep what RocksDB drops, and the form that an object loses in its bytes. */
  private T throughBytes(T element) {
    failures.activity.setSerializing(true);
    try {
      out.clear();
      serializer.serialize(element, out);
    } catch (Throwable e) {
      throw failures.failure("serialize a value", e);
    }
    try {
      return serializer.deserialize(new ValueInput(out.getSharedBuffer(), out.length()));
    } catch (Throwable e) {
      throw failures.failure("deserialize a value", e);
    } finally {
      failures.activity.setSerializing(false);
      if (out.length() > MAX_KEPT_BUFFER_BYTES) {
        out = new DataOutputSerializer(BUFFER_BYTES);
      }
    }
  }
}
