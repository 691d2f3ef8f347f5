package io.spillway.collection;

import io.spillway.bridge.Reply;
import io.spillway.codec.MapCodec;
import io.spillway.codec.RecordBatch;
import io.spillway.codec.ValueInput;
import io.spillway.limits.Failures;
import java.util.Arrays;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Some entries of a stored map in the order of their keys' bytes. Each is decoded when it is asked
 * for.
 */
final class MapPage {
  private static final int FIELDS = 4;

  /**
   * The map's, or {@link NativeCollections#NO_NUMBER} if it is one record, whose rest the page then
   * has.
   */
  final long number;

  final boolean hasMore;

  /** See {@link StoredCollections#version}. */
  int version;

  private final MapCodec codec;
  private final Failures failures;
  private final byte[] bytes;
  private final DataInputDeserializer in = new ValueInput();

  /** For each entry, the start and the length of its key and of its element. */
  private int[] bounds = new int[4 * FIELDS];

  private int size;
  private @Nullable Object @Nullable [] keys;

  MapPage(Reply found, int version, MapCodec codec, Failures failures) {
    this.number = found.number(0);
    this.hasMore = found.hasMore();
    this.version = version;
    this.codec = codec;
    this.failures = failures;
    bytes = found.bytes;
    for (RecordBatch entries = new RecordBatch(bytes, Long.BYTES, bytes.length - Long.BYTES);
        entries.next();
        size++) {
      int at = FIELDS * size;
      bounds = at < bounds.length ? bounds : Arrays.copyOf(bounds, FIELDS * at);
      bounds[at] = entries.keyStart();
      bounds[at + 1] = entries.keyLength();
      bounds[at + 2] = entries.valueStart();
      bounds[at + 3] = entries.valueLength();
    }
  }

  int size() {
    return size;
  }

  /** In normal form. */
  Object key(int index) {
    keys = keys != null ? keys : new Object[size];
    Object key = keys[index];
    if (key == null) {
      failures.activity.setSerializing(true);
      try {
        in.setBuffer(bytes, bounds[FIELDS * index], bounds[FIELDS * index + 1]);
        key = codec.keys.read(in);
      } catch (Throwable e) {
        throw failures.failure("deserialize a map key", e);
      } finally {
        failures.activity.setSerializing(false);
      }
      keys[index] = key;
    }
    return key;
  }

  byte[] keyBytes(int index) {
    return copy(FIELDS * index);
  }

  /**
   * False if the elements were not asked for, or this one has been left out to keep the page short.
   */
  boolean hasElement(int index) {
    return bounds[FIELDS * index + 3] > 0;
  }

  /** A new object each time. */
  Object element(int index) {
    failures.activity.setSerializing(true);
    try {
      in.setBuffer(bytes, bounds[FIELDS * index + 2], bounds[FIELDS * index + 3]);
      return codec.elements.read(in);
    } catch (Throwable e) {
      throw failures.failure("deserialize a value", e);
    } finally {
      failures.activity.setSerializing(false);
    }
  }

  byte[] elementBytes(int index) {
    return copy(FIELDS * index + 2);
  }

  /** The bytes of an entry. */
  int length(int index) {
    return bounds[FIELDS * index + 1] + bounds[FIELDS * index + 3];
  }

  private byte[] copy(int at) {
    return Arrays.copyOfRange(bytes, bounds[at], bounds[at] + bounds[at + 1]);
  }
}
