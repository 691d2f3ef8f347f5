package io.spillway.table;

import io.spillway.key.KeyForm;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A key and a namespace, in normal form. */
@Internal
public final class EntryKey {
  final Object key;
  final Object namespace;

  public EntryKey(Object key, Object namespace) {
    this.key = key;
    this.namespace = namespace;
  }

  public static int hash(Object key, Object namespace) {
    long mixed = (((long) key.hashCode() << 32) ^ namespace.hashCode()) * 0x9e37_79b9_7f4a_7c15L;
    return (int) (((mixed ^ (mixed >>> 32)) * 0xd6e8_feb8_6659_fd93L) >>> 32);
  }

  /** Whether the same entry may have been stored under other bytes. */
  public static boolean goesByEquals(Object key, Object namespace) {
    return KeyForm.goesByEquals(key) || KeyForm.goesByEquals(namespace);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof EntryKey
        && key.equals(((EntryKey) other).key)
        && namespace.equals(((EntryKey) other).namespace);
  }

  @Override
  public int hashCode() {
    return hash(key, namespace);
  }
}
