package io.spillway.hot;

import static io.spillway.hot.Header.BORN;
import static io.spillway.hot.Header.OCCUPIED;
import static io.spillway.hot.Header.SHARED;
import static io.spillway.hot.Header.USED;
import static java.util.Objects.requireNonNull;

import io.spillway.size.HeapLayout;
import java.util.function.IntConsumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.VoidNamespace;
import org.jspecify.annotations.Nullable;

/**
 * A small hash table with linear probing and no entry objects: the unit of growth and of
 * copy-on-write.
 *
 * <p>A slot has a {@link Header} and what is unboxed in {@code words}, and its objects in {@code
 * refs}. In both the order is key, namespace, value. While a view has yet to read a segment,
 * nothing in it changes but the frequencies.
 */
@Internal
public final class Segment {
  /** How many hashes there are, which is where the last segment ends. */
  public static final long HASHES = 1L << 32;

  /** This object and the headers of its two arrays. */
  private static final int FIXED_BYTES = 88;

  /** How many leading bits the hashes in this segment share. */
  final int depth;

  /** How many views have yet to read this segment. Written under its table's lock. */
  volatile int readers;

  /** No entry has changed after this epoch. */
  int epoch;

  private final Layout layout;
  private final long[] words;
  private final @Nullable Object[] refs;
  private final int mask;
  private final int wordStride;
  private final int refStride;
  private int size;

  /** How many slots the clock hand has passed since it came. */
  private int swept;

  private int tosses;

  private boolean anyBorn;

  Segment(Layout layout, int slots, int depth, int epoch) {
    this.epoch = epoch;
    this.layout = layout;
    this.depth = depth;
    mask = slots - 1;
    wordStride = layout.words;
    refStride = layout.references;
    words = new long[slots * wordStride];
    refs = new Object[slots * refStride];
  }

  /** The entry's slot, or a negative number. */
  public int find(int hash, Object key, Object namespace) {
    for (int slot = hash & mask; ; slot = (slot + 1) & mask) {
      long header = words[slot * wordStride];
      if (header == 0) {
        return -1;
      }
      if ((int) (header >>> 32) == hash && holds(slot, key, namespace)) {
        return slot;
      }
    }
  }

  /** Visits the slots of the entries that have this hash. */
  public void forEachWithHash(int hash, IntConsumer visitor) {
    for (int slot = hash & mask; isOccupied(slot); slot = (slot + 1) & mask) {
      if (hash(slot) == hash) {
        visitor.accept(slot);
      }
    }
  }

  public int slots() {
    return mask + 1;
  }

  public boolean isOccupied(int slot) {
    return words[slot * wordStride] != 0;
  }

  public int hash(int slot) {
    return (int) (words[slot * wordStride] >>> 32);
  }

  /** The estimated size of the entry's objects. */
  public long bytes(int slot) {
    return Header.bytes(words[slot * wordStride]);
  }

  /** See {@link Stamps}. */
  public int stamp(int slot) {
    long header = words[slot * wordStride];
    return Header.epoch(header, epoch) << 1 | ((header & BORN) == 0 ? 0 : 1);
  }

  public Object key(int slot) {
    return layout.unboxedKeys
        ? layout.keys.box(words[slot * wordStride + 1])
        : requireNonNull(refs[slot * refStride]);
  }

  public Object namespace(int slot) {
    return layout.namespaced ? requireNonNull(refs[namespaceAt(slot)]) : VoidNamespace.INSTANCE;
  }

  public Object value(int slot) {
    return requireNonNull(valueOrNull(slot));
  }

  /** Null only for a reader on another thread that meets a removal. */
  @Nullable Object valueOrNull(int slot) {
    return layout.unboxedValues
        ? layout.values.box(words[(slot + 1) * wordStride - 1])
        : refs[(slot + 1) * refStride - 1];
  }

  /**
   * Notes a use. It seldom writes, so that reads leave cache lines clean. Only a costly entry
   * counts beyond one use, each step half as likely as the last: it then outlasts as many laps of
   * the clock, however fast these follow each other.
   */
  public void reference(int slot) {
    long header = words[slot * wordStride];
    int frequency = Header.frequency(header);
    if (frequency == 0
        || (Header.isCostly(header) && frequency < Header.MAX_FREQUENCY && tossHeads(frequency))) {
      words[slot * wordStride] = header + USED;
    }
  }

  /** The heap that a range of slots takes, with its entries' objects. */
  public long bytesIn(int fromSlot, int toSlot) {
    long bytes = frameBytes() * (toSlot - fromSlot) / slots();
    for (int slot = fromSlot; slot < toSlot; slot++) {
      bytes += bytes(slot);
    }
    return bytes;
  }

  /** The first hash after this segment's, unsigned, given one of its own. */
  public long endOfHashes(int hash) {
    return (Integer.toUnsignedLong(hash) | (0xffff_ffffL >>> depth)) + 1;
  }

  int size() {
    return size;
  }

  /** The heap that the segment takes without its entries' objects. */
  long frameBytes() {
    return FIXED_BYTES + 8L * words.length + (long) HeapLayout.REFERENCE_BYTES * refs.length;
  }

  boolean isCold(int slot) {
    return Header.frequency(words[slot * wordStride]) == 0;
  }

  boolean isSwept() {
    return swept > mask;
  }

  /** Ages all entries. Not earlier, since removals move entries and the hand may meet one twice. */
  void endSweep() {
    swept = 0;
    for (int slot = 0; slot <= mask; slot++) {
      if (!isCold(slot)) {
        words[slot * wordStride] -= USED;
      }
    }
  }

  /** Clears the shared flag, and tells whether it was set. */
  boolean takeShared(int slot) {
    return takeFlag(slot, SHARED);
  }

  /**
   * Moves the clock hand. It goes in long strides: emptying slots in their order would crowd the
   * entries that arrive later into the part ahead of it.
   */
  int advanceHand() {
    return (swept++ * ((int) (mask * 0.618) | 1)) & mask;
  }

  public void setValue(int slot, Object value) {
    if (layout.unboxedValues) {
      words[(slot + 1) * wordStride - 1] = layout.values.unbox(value);
    } else {
      refs[(slot + 1) * refStride - 1] = value;
    }
  }

  /** Returns by how much the stored size, which is rounded, has changed. */
  long setBytes(int slot, long bytes) {
    long header = words[slot * wordStride];
    words[slot * wordStride] = Header.withBytes(header, bytes);
    return bytes(slot) - Header.bytes(header);
  }

  /** Notes a change. The segment must be in the current epoch. */
  void touch(int slot) {
    long header = words[slot * wordStride];
    long touched = Header.withEpoch(header, epoch);
    if (touched != header) {
      words[slot * wordStride] = touched;
    }
  }

  void enter(int newEpoch) {
    epoch = newEpoch;
    for (int slot = 0; anyBorn && slot <= mask; slot++) {
      takeFlag(slot, BORN);
    }
    anyBorn = false;
  }

  /** Adds an entry of size zero, and returns its slot. */
  int insert(int hash, Object key, Object namespace, Object value, int stamp) {
    int slot = freeSlot(hash);
    boolean born = stamp == (epoch << 1 | 1);
    anyBorn |= born;
    setValue(slot, value);
    if (layout.unboxedKeys) {
      words[slot * wordStride + 1] = layout.keys.unbox(key);
    } else {
      refs[slot * refStride] = key;
    }
    if (layout.namespaced) {
      refs[namespaceAt(slot)] = namespace;
    }
    words[slot * wordStride] =
        Header.withEpoch((long) hash << 32 | OCCUPIED | (born ? BORN : 0), Stamps.epochOf(stamp));
    size++;
    return slot;
  }

  /** Closes the gap with later members of the run, so that removal leaves no tombstone. */
  void remove(int slot) {
    int gap = slot;
    for (int next = (gap + 1) & mask; isOccupied(next); next = (next + 1) & mask) {
      if (((next - hash(next)) & mask) >= ((next - gap) & mask)) {
        copySlot(this, next, gap);
        gap = next;
      }
    }
    words[gap * wordStride] = 0;
    for (int i = 0; i < refStride; i++) {
      refs[gap * refStride + i] = null;
    }
    size--;
  }

  /** Adds the entry that {@code from} has in {@code slot}, with its size and flags. */
  void adopt(Segment from, int slot) {
    copySlot(from, slot, freeSlot(from.hash(slot)));
    anyBorn |= from.anyBorn;
    size++;
  }

  /** A copy to write to, with every entry in the same slot and marked as shared. */
  public Segment thaw() {
    Segment copy = new Segment(layout, slots(), depth, epoch);
    System.arraycopy(refs, 0, copy.refs, 0, refs.length);
    System.arraycopy(words, 0, copy.words, 0, words.length);
    for (int i = 0; i < words.length; i += wordStride) {
      copy.words[i] |= (words[i] & OCCUPIED) * SHARED;
    }
    copy.size = size;
    copy.swept = swept;
    copy.anyBorn = anyBorn;
    return copy;
  }

  /** True once in two to the power of {@code coins}. */
  private boolean tossHeads(int coins) {
    tosses = tosses * 747_796_405 + 1_442_695_041;
    return Integer.numberOfLeadingZeros(tosses) >= coins;
  }

  private boolean holds(int slot, Object key, Object namespace) {
    boolean sameKey =
        layout.unboxedKeys
            ? layout.keys.unbox(key) == words[slot * wordStride + 1]
            : key.equals(refs[slot * refStride]);
    return sameKey && (!layout.namespaced || namespace.equals(refs[namespaceAt(slot)]));
  }

  private int namespaceAt(int slot) {
    return slot * refStride + (layout.unboxedKeys ? 0 : 1);
  }

  private boolean takeFlag(int slot, long flag) {
    long header = words[slot * wordStride];
    if ((header & flag) == 0) {
      return false;
    }
    words[slot * wordStride] = header & ~flag;
    return true;
  }

  private int freeSlot(int hash) {
    int slot = hash & mask;
    while (isOccupied(slot)) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private void copySlot(Segment from, int fromSlot, int slot) {
    for (int i = 0; i < wordStride; i++) {
      words[slot * wordStride + i] = from.words[fromSlot * wordStride + i];
    }
    for (int i = 0; i < refStride; i++) {
      refs[slot * refStride + i] = from.refs[fromSlot * refStride + i];
    }
  }
}
