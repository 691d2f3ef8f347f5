package io.spillway.bridge;

import java.util.function.LongBinaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The lists and maps of one {@link NativeStore}, under the same lock. {@code store::collections}
 * describes each call. One that {@code isUse} counts towards its collection's claim to the heap.
 */
@Internal
public final class NativeCollections {
  /** Stands for the number of a collection that has none, or whose number is not known. */
  public static final long NO_NUMBER = -1;

  private static final int RESUMES = 1;
  private static final int WITH_ELEMENTS = 2;
  private static final int IS_USE = 4;
  private static final byte[] NO_BYTES = {};

  private final NativeStore owner;

  public NativeCollections(NativeStore owner) {
    this.owner = owner;
  }

  public void declare(int state, boolean areMaps) {
    owner.run(store -> Native.declareCollections(store, state, areMaps));
  }

  /** Returns a number above that of every collection, and no lower than {@code least}. */
  public long reserveNumbers(long least) {
    return owner.call(store -> Native.reserveCollectionNumbers(store, least));
  }

  /** See {@link NativeStore#put} for the stamp. */
  public Reply put(int partition, byte[] key, DataOutputSerializer whole, int stamp) {
    return call(
        key, whole, (store, lengths) -> Native.putCollection(store, partition, lengths, stamp));
  }

  public Reply clear(int partition, byte[] key, boolean staysReadable) {
    return call(
        key,
        NO_BYTES,
        (store, lengths) -> Native.clearCollection(store, partition, lengths, staysReadable));
  }

  /** The reply's number is the entry's stamp, or -1. */
  public Reply take(int partition, byte[] key) {
    return call(
        key, NO_BYTES, (store, lengths) -> Native.takeCollection(store, partition, lengths));
  }

  public Reply markOversize(int partition, byte[] key, long fittingBytes, long fittingHeapBytes) {
    return call(
        key,
        NO_BYTES,
        (store, lengths) ->
            Native.markOversize(store, partition, lengths, fittingBytes, fittingHeapBytes));
  }

  /** If the elements are {@code alone} in their chunk, the reply has its number. */
  public Reply append(int partition, byte[] key, DataOutputSerializer elements, boolean alone) {
    return call(key, elements, (store, lengths) -> Native.append(store, partition, lengths, alone));
  }

  /** The first page of a list that is wanted as an object. It is a use. */
  public Reply openList(int partition, byte[] key) {
    return call(
        key,
        NO_BYTES,
        (store, lengths) ->
            Native.scanList(store, partition, lengths, NO_NUMBER, 0, Integer.MAX_VALUE, true));
  }

  public Reply scanList(int partition, byte[] key, long number, long from, int limit) {
    return call(
        key,
        NO_BYTES,
        (store, lengths) -> Native.scanList(store, partition, lengths, number, from, limit, false));
  }

  public Reply replaceChunk(
      int partition, byte[] key, long chunk, DataOutputSerializer elements, boolean staysReadable) {
    return call(
        key,
        elements,
        (store, lengths) -> Native.replaceChunk(store, partition, lengths, chunk, staysReadable));
  }

  public Reply mapGet(
      int partition, byte[] key, DataOutputSerializer mapKey, boolean withElement, boolean isUse) {
    return call(
        key,
        mapKey,
        (store, lengths) -> Native.mapGet(store, partition, lengths, withElement, isUse));
  }

  public Reply mapPut(int partition, byte[] key, DataOutputSerializer entries, boolean isUse) {
    return call(key, entries, (store, lengths) -> Native.mapPut(store, partition, lengths, isUse));
  }

  public Reply mapRemove(int partition, byte[] key, DataOutputSerializer mapKey, boolean isUse) {
    return call(
        key, mapKey, (store, lengths) -> Native.mapRemove(store, partition, lengths, isUse));
  }

  public Reply scanMap(
      int partition,
      byte[] key,
      long number,
      byte @Nullable [] after,
      int limit,
      boolean withElements,
      boolean isUse) {
    int options =
        (after != null ? RESUMES : 0) | (withElements ? WITH_ELEMENTS : 0) | (isUse ? IS_USE : 0);
    return call(
        key,
        after != null ? after : NO_BYTES,
        (store, lengths) -> Native.scanMap(store, partition, lengths, number, limit, options));
  }

  public Reply readInlineMap(int partition, byte[] key) {
    return call(key, NO_BYTES, (store, lengths) -> Native.readInlineMap(store, partition, lengths));
  }

  public Reply keysWithHash(int partition, byte[] key, int hash) {
    return call(
        key, NO_BYTES, (store, lengths) -> Native.keysWithHash(store, partition, lengths, hash));
  }

  public void noteKeyHash(int partition, byte[] key, byte[] mapKey, int hash) {
    call(key, mapKey, (store, lengths) -> Native.noteKeyHash(store, partition, lengths, hash));
  }

  /** A batch of the keys of some collections that may fit the heap, empty if there are none. */
  public byte[] loadable(int partition) {
    return owner.call(store -> Native.loadableCollections(store, partition));
  }

  /**
   * Purges some parts of cleared collections, and tells whether there are more. If it {@code
   * releases}, those that were still readable go too.
   */
  public boolean purgeCleared(boolean releases) {
    return owner.call(store -> Native.purgeCleared(store, releases));
  }

  private Reply call(byte[] key, DataOutputSerializer rest, LongBinaryOperator method) {
    return call(key, rest.getSharedBuffer(), rest.length(), method);
  }

  private Reply call(byte[] key, byte[] rest, LongBinaryOperator method) {
    return call(key, rest, rest.length, method);
  }

  private Reply call(byte[] key, byte[] rest, int restLength, LongBinaryOperator method) {
    owner.activity.setInStore(true);
    try {
      return owner.receive(method.applyAsLong(owner.address(), owner.send(key, rest, restLength)));
    } catch (Throwable e) {
      owner.poison.set(e);
      throw e;
    } finally {
      owner.activity.setInStore(false);
    }
  }
}
