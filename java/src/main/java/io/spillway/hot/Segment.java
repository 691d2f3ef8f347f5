package io.spillway.hot;

import static io.spillway.hot.Header.BORN;
import static io.spillway.hot.Header.OCCUPIED;
import static io.spillway.hot.Header.REFERENCED;
import static io.spillway.hot.Header.SHARED;
import static java.util.Objects.requireNonNull;

import io.spillway.size.HeapLayout;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.VoidNamespace;
import org.jspecify.annotations.Nullable;

/**
 * A small hash table with linear probing and no entry objects: the unit of growth and of
 * copy-on-write.
 *
 * <p>A slot is a {@link Header} and perhaps an unboxed value in {@code words}, and a key, perhaps a
 * namespace and perhaps a value in {@code refs}. While a view has yet to read a segment, nothing in
 * it changes but the referenced flag.
 */
@Internal
public final class Segment {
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
  private final int wordShift;
  private final int refStride;
  private int size;
  private int hand;
  private boolean anyBorn;

  Segment(Layout layout, int slots, int depth, int epoch) {
    this.epoch = epoch;
    this.layout = layout;
    this.depth = depth;
    mask = slots - 1;
    wordShift = layout.unboxed ? 1 : 0;
    refStride = layout.references;
    words = new long[slots << wordShift];
    refs = new Object[slots * refStride];
  }

  /** The entry's slot, or a negative number. */
  public int find(int hash, Object key, Object namespace) {
    for (int slot = hash & mask; ; slot = (slot + 1) & mask) {
      long header = words[slot << wordShift];
      if (header == 0) {
        return -1;
      }
      if ((int) (header >>> 32) == hash
          && key.equals(refs[slot * refStride])
          && (!layout.namespaced || namespace.equals(refs[slot * refStride + 1]))) {
        return slot;
      }
    }
  }

  public int slots() {
    return mask + 1;
  }

  public boolean isOccupied(int slot) {
    return words[slot << wordShift] != 0;
  }

  public int hash(int slot) {
    return (int) (words[slot << wordShift] >>> 32);
  }

  /** The estimated size of the entry's objects. */
  public long bytes(int slot) {
    return Header.bytes(words[slot << wordShift]);
  }

  /** See {@link Stamps}. */
  public int stamp(int slot) {
    long header = words[slot << wordShift];
    return Header.epoch(header, epoch) << 1 | ((header & BORN) == 0 ? 0 : 1);
  }

  public Object key(int slot) {
    return requireNonNull(refs[slot * refStride]);
  }

  public Object namespace(int slot) {
    return layout.namespaced ? requireNonNull(refs[slot * refStride + 1]) : VoidNamespace.INSTANCE;
  }

  public Object value(int slot) {
    return requireNonNull(valueOrNull(slot));
  }

  /** Null only for a reader on another thread that meets a removal. */
  @Nullable Object valueOrNull(int slot) {
    return layout.unboxed ? layout.box(words[2 * slot + 1]) : refs[(slot + 1) * refStride - 1];
  }

  /** Notes a use. It writes only when it must, so that reads leave cache lines clean. */
  public void reference(int slot) {
    long header = words[slot << wordShift];
    if ((header & REFERENCED) == 0) {
      words[slot << wordShift] = header | REFERENCED;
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

  /** Clears the referenced flag, and tells whether it was set. */
  boolean takeReference(int slot) {
    return takeFlag(slot, REFERENCED);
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
    hand = (hand + ((int) (mask * 0.618) | 1)) & mask;
    return hand;
  }

  void setValue(int slot, Object value) {
    if (layout.unboxed) {
      words[2 * slot + 1] = layout.unbox(value);
    } else {
      refs[(slot + 1) * refStride - 1] = value;
    }
  }

  /** Returns by how much the stored size, which is rounded, has changed. */
  long setBytes(int slot, long bytes) {
    long header = words[slot << wordShift];
    words[slot << wordShift] = Header.withBytes(header, bytes);
    return bytes(slot) - Header.bytes(header);
  }

  /** Notes a change. The segment must be in the current epoch. */
  void touch(int slot) {
    words[slot << wordShift] = Header.withEpoch(words[slot << wordShift], epoch);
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
    refs[slot * refStride] = key;
    if (layout.namespaced) {
      refs[slot * refStride + 1] = namespace;
    }
    words[slot << wordShift] =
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
    words[gap << wordShift] = 0;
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
  Segment thaw() {
    Segment copy = new Segment(layout, slots(), depth, epoch);
    System.arraycopy(refs, 0, copy.refs, 0, refs.length);
    System.arraycopy(words, 0, copy.words, 0, words.length);
    for (int i = 0; i < words.length; i += 1 << wordShift) {
      copy.words[i] |= (words[i] & OCCUPIED) * SHARED;
    }
    copy.size = size;
    copy.hand = hand;
    copy.anyBorn = anyBorn;
    return copy;
  }

  private boolean takeFlag(int slot, long flag) {
    long header = words[slot << wordShift];
    if ((header & flag) == 0) {
      return false;
    }
    words[slot << wordShift] = header & ~flag;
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
    for (int i = 0; i <= wordShift; i++) {
      words[(slot << wordShift) + i] = from.words[(fromSlot << wordShift) + i];
    }
    for (int i = 0; i < refStride; i++) {
      refs[slot * refStride + i] = from.refs[fromSlot * refStride + i];
    }
  }
}
