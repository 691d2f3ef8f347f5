package io.spillway.large;

import static java.util.Objects.requireNonNull;

import io.spillway.codec.Head;
import io.spillway.codec.Packed;
import io.spillway.codec.PackedList;
import io.spillway.codec.ValueCodec;
import io.spillway.config.Semantics;
import io.spillway.tier.Access;
import io.spillway.tier.StateTable;
import io.spillway.tier.Tiers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.jspecify.annotations.Nullable;

/**
 * One state's lists. A large one is a run of numbered chunks. Some may be missing, since a chunk
 * goes when its last element expires or is removed.
 */
@Internal
public final class Lists<T> extends LargeCollections<List<T>> {
  /** The heap that a full chunk takes. */
  private static final long CHUNK_BYTES = 8 << 10;

  /** A spilled chunk is full sooner, since each addition reads and writes all of it. */
  private static final long COLD_CHUNK_BYTES = 1 << 10;

  /** An element of this size starts a chunk, rather than have a spilled one read. */
  private static final long LONE_ELEMENT_BYTES = 192;

  /** What a chunk takes besides its elements. */
  private static final long CHUNK_FRAME_BYTES = 112;

  private static final int SAMPLED_CHUNKS = 9;

  private static final int ADDS_PER_USE_OF_WHOLE = 4;

  private static final int REMOVALS_PER_STEP = 4;
  private static final int SEARCHED_CHUNKS = 64;

  /** Counts the heads that went because all their elements had expired. */
  int expiredHeads;

  private final String name;

  /** Whether the job may hold a large list, whose chunks must then outlast it. */
  private boolean hasMadeViews;

  public Lists(Tiers tiers, String name, StateTable<Object> table, StateTable<Object> chunks) {
    super(tiers, table, chunks, new UseMix(ADDS_PER_USE_OF_WHOLE));
    this.name = name;
  }

  /**
   * The entry's elements, or null if it has none.
   *
   * <p>The job gets a whole list exactly if it is under one limit, whichever form it had. So what
   * the job can do with it does not depend on what has spilled. That limit is below the one at
   * which {@code add} spreads, so that a list does not change its form while the job holds it.
   *
   * @param copy null to hand out the list itself, or else what copies an element
   * @param handedOut hears of the list itself or, of a large one, of each chunk that the job
   *     reaches
   */
  @SuppressWarnings("unchecked")
  public @Nullable List<T> get(
      int group,
      Object key,
      Object namespace,
      @Nullable UnaryOperator<T> copy,
      Consumer<List<T>> handedOut) {
    uses.noteUseOfWhole();
    long maxWholeBytes = tiers.spreadAboveBytes(false) / 4 * 3;
    Object stored = table.get(group, key, namespace, copy == null ? Access.EXPOSE : Access.READ);
    if (stored instanceof Head) {
      Head head = trim(group, key, namespace, (Head) stored);
      stored = head == null ? null : gather(group, key, namespace, head, maxWholeBytes);
    } else if (stored != null && table.last.bytes() > maxWholeBytes) {
      stored = spreadEntry(group, key, namespace, (List<T>) stored);
    }
    if (stored instanceof Head) {
      hasMadeViews = true;
      List<T> large =
          new LargeList<>(
              this,
              group,
              (Head) stored,
              () -> table.get(group, key, namespace, Access.READ),
              copy == null,
              handedOut);
      return copy == null ? large : new CopiedList<>(large, copy);
    }
    List<T> whole = (List<T>) stored;
    if (whole == null) {
      return null;
    } else if (whole.isEmpty()) {
      table.remove(group, key, namespace);
      return null;
    } else if (copy == null) {
      handedOut.accept(whole);
      return whole;
    }
    List<T> copies = new ArrayList<>(whole);
    copies.replaceAll(copy);
    return copies;
  }

  public static boolean isLarge(List<?> list) {
    return list instanceof LargeList || list instanceof CopiedList;
  }

  @SuppressWarnings("unchecked")
  public void add(int group, Object key, Object namespace, T element) {
    Object stored = getForElement(group, key, namespace, Access.WRITE, true);
    if (stored instanceof Head) {
      addToLarge(group, key, namespace, (Head) stored, element);
    } else if (stored instanceof PackedList) {
      ((PackedList<T>) stored).add(element);
    } else if (stored != null) {
      ((List<T>) stored).add(element);
    } else {
      table.put(group, key, namespace, listOf(element));
    }
  }

  /** May keep {@code elements}, which must be an {@code ArrayList} that has some. */
  @SuppressWarnings("unchecked")
  public void addAll(int group, Object key, Object namespace, List<T> elements) {
    Object stored =
        getForElement(group, key, namespace, Access.WRITE, elements.size() < Packed.MAX_USES);
    if (stored instanceof Head) {
      elements.forEach(element -> add(group, key, namespace, element));
    } else if (stored instanceof PackedList) {
      elements.forEach(((PackedList<T>) stored)::add);
    } else if (stored != null) {
      ((List<T>) stored).addAll(elements);
      store(group, key, namespace, (List<T>) stored);
    } else {
      store(group, key, namespace, elements);
    }
  }

  /** The last element that passes a test, or null. Of a large list, only the end is searched. */
  public @Nullable T findLast(int group, Object key, Object namespace, Predicate<T> test) {
    Spot spot = locate(group, key, namespace, test);
    return spot == null ? null : spot.element;
  }

  /** Replaces the element that {@link #findLast} finds. */
  public void replaceLast(int group, Object key, Object namespace, Predicate<T> test, T element) {
    tiers.withoutMoving(
        () -> {
          Spot spot = requireNonNull(locate(group, key, namespace, test));
          spot.reader.apply(Access.WRITE).set(spot.index, element);
        });
  }

  /**
   * Moves the sources' elements to the end of the target. A large list that comes first stays in
   * place.
   */
  @SuppressWarnings("unchecked")
  public void merge(int group, Object key, Object target, Collection<?> sources) {
    List<Object> taken = new ArrayList<>();
    for (Object source : sources) {
      Object stored = table.get(group, key, source, Access.WRITE);
      if (stored != null) {
        table.remove(group, key, source);
        taken.add(stored);
      }
    }
    for (Object stored : taken) {
      if (!(stored instanceof Head)) {
        if (!((List<T>) stored).isEmpty()) {
          addAll(group, key, target, (List<T>) stored);
        }
      } else if (table.get(group, key, target, Access.READ) == null) {
        table.put(group, key, target, stored);
      } else {
        Head head = (Head) stored;
        for (long number = head.firstChunk; number < head.endChunk; number++) {
          List<T> chunk = chunk(group, head, number, Access.WRITE);
          parts.remove(group, head.id, number);
          chunk.forEach(element -> add(group, key, target, element));
        }
      }
    }
  }

  @Override
  public void expire(long ttlMs, TtlTimeProvider clock) {
    tiers.expire(parts, ttlMs, clock, null);
    tiers.expire(
        table,
        ttlMs,
        clock,
        (group, key, namespace, dropExpired) -> {
          Object stored = table.get(group, key, namespace, Access.READ);
          if (stored instanceof Head) {
            trim(group, key, namespace, (Head) stored);
          }
        });
  }

  @Override
  StateDescriptor.Type type() {
    return StateDescriptor.Type.LIST;
  }

  @Override
  @SuppressWarnings("unchecked")
  List<T> peekLarge(int group, Head head, TypeSerializer<?> ownSerializer, Semantics semantics) {
    ValueCodec<Object> ownValues = ValueCodec.ofParts(type(), ownSerializer, semantics);
    List<T> list = new ArrayList<>();
    for (long number = head.firstChunk; number < head.endChunk; number++) {
      Object chunk = parts.peek(group, head.id, number, parts.keys, ownValues);
      list.addAll(chunk == null ? List.of() : (List<T>) chunk);
    }
    return list;
  }

  /** The job may hold one that has been on the heap since it was read. */
  @Override
  boolean coldLimitApplies() {
    return table.last.staysCold() && table.last.wasRead();
  }

  @Override
  Head spread(int group, Long id, List<T> whole, long heapBytes, boolean toHeap) {
    int perChunk = (int) Math.max(1, CHUNK_BYTES * whole.size() / heapBytes);
    long chunks = 0;
    for (int from = 0; from < whole.size(); from += perChunk) {
      tiers.trash.removeSome();
      List<T> chunk = new ArrayList<>(whole.subList(from, Math.min(from + perChunk, whole.size())));
      parts.addNew(group, id, chunks++, chunk, toHeap);
    }
    return new Head(id, 0, chunks);
  }

  @Override
  BooleanSupplier removal(int group, Head head) {
    PrimitiveIterator.OfLong numbers = LongStream.range(head.firstChunk, head.endChunk).iterator();
    return () -> {
      for (int i = 0; i < REMOVALS_PER_STEP && numbers.hasNext(); i++) {
        parts.remove(group, head.id, numbers.nextLong());
      }
      return numbers.hasNext();
    };
  }

  /** Empty if the chunk is missing. */
  @SuppressWarnings("unchecked")
  List<T> chunk(int group, Head head, long number, Access access) {
    Object chunk = parts.get(group, head.id, number, access);
    return chunk == null ? List.of() : (List<T>) chunk;
  }

  IllegalStateException clearedEarlier() {
    return new IllegalStateException(
        "A large list of state '"
            + name
            + "' was read after the record in which it was cleared or replaced. Copy its elements"
            + " before that.");
  }

  @SuppressWarnings("unchecked")
  private @Nullable Spot locate(int group, Object key, Object namespace, Predicate<T> test) {
    Object stored = table.get(group, key, namespace, Access.READ);
    if (!(stored instanceof Head)) {
      return stored == null
          ? null
          : spotIn(
              access -> (List<T>) requireNonNull(table.get(group, key, namespace, access)), test);
    }
    Head head = (Head) stored;
    Spot spot = null;
    long first = Math.max(head.firstChunk, head.endChunk - SEARCHED_CHUNKS);
    for (long number = head.endChunk - 1; spot == null && number >= first; number--) {
      long searched = number;
      spot = spotIn(access -> chunk(group, head, searched, access), test);
    }
    return spot;
  }

  private @Nullable Spot spotIn(Function<Access, List<T>> reader, Predicate<T> test) {
    List<T> list = reader.apply(Access.READ);
    int index = list.size() - 1;
    while (index >= 0 && !test.test(list.get(index))) {
      index--;
    }
    return index < 0 ? null : new Spot(reader, index, list.get(index));
  }

  private void addToLarge(int group, Object key, Object namespace, Head head, T element) {
    boolean atHand = parts.isAtHand(group, head.id, head.endChunk - 1);
    if (atHand || parts.elementBytes() < LONE_ELEMENT_BYTES) {
      List<T> last = chunk(group, head, head.endChunk - 1, Access.WRITE);
      if (!last.isEmpty() && parts.last.bytes() < (atHand ? CHUNK_BYTES : COLD_CHUNK_BYTES)) {
        last.add(element);
        return;
      }
    }
    tiers.trash.removeSome();
    parts.put(group, head.id, head.endChunk, listOf(element));
    tiers.withoutMoving(
        () ->
            table.put(
                group, key, namespace, new Head(head.id, head.firstChunk, head.endChunk + 1)));
  }

  /** Makes a large list whole again and returns it, or returns its head if it is over the limit. */
  private Object gather(int group, Object key, Object namespace, Head head, long maxBytes) {
    List<T> whole = new ArrayList<>();
    // The job has not asked for these chunks, so they must not push out those that it holds.
    tiers.withoutMoving(() -> readUpTo(maxBytes, group, head, whole));
    if (whole.isEmpty()) {
      return head;
    }
    if (hasMadeViews) {
      trash(group, head);
    } else {
      // They have just been read, so they go more cheaply now than later.
      for (long number = head.firstChunk; number < head.endChunk; number++) {
        parts.remove(group, head.id, number);
      }
    }
    table.put(group, key, namespace, whole);
    return whole;
  }

  /** Adds all elements to {@code whole}, or none if they are over the limit. */
  private void readUpTo(long maxBytes, int group, Head head, List<T> whole) {
    if (isFarOver(maxBytes, group, head)) {
      return;
    }
    long bytes = 0;
    for (long number = head.firstChunk; number < head.endChunk && bytes <= maxBytes; number++) {
      whole.addAll(chunk(group, head, number, Access.TAKE));
      bytes += Math.max(0, parts.last.bytes() - CHUNK_FRAME_BYTES);
    }
    if (bytes > maxBytes) {
      whole.clear();
    }
  }

  /** Judges by the median of a few chunks, since half of all are at least about that large. */
  private boolean isFarOver(long maxBytes, int group, Head head) {
    long chunks = head.endChunk - head.firstChunk;
    if (chunks * CHUNK_BYTES <= 2 * maxBytes) {
      return false;
    } else if (chunks * CHUNK_FRAME_BYTES > 2 * maxBytes) {
      return true;
    }
    long[] sizes = new long[SAMPLED_CHUNKS];
    for (int i = 0; i < sizes.length; i++) {
      chunk(group, head, head.firstChunk + i * chunks / sizes.length, Access.TAKE);
      sizes[i] = parts.last.bytes() - CHUNK_FRAME_BYTES;
    }
    Arrays.sort(sizes);
    return chunks * sizes[sizes.length / 2] > 2 * maxBytes;
  }

  /** Moves the head past missing chunks, or removes it and returns null if all are. */
  private @Nullable Head trim(int group, Object key, Object namespace, Head head) {
    long first = head.firstChunk;
    while (first < head.endChunk && chunk(group, head, first, Access.READ).isEmpty()) {
      first++;
    }
    if (first == head.endChunk) {
      table.remove(group, key, namespace);
      expiredHeads++;
      return null;
    } else if (first == head.firstChunk) {
      return head;
    }
    Head trimmed = new Head(head.id, first, head.endChunk);
    table.put(group, key, namespace, trimmed);
    return trimmed;
  }

  private static <T> List<T> listOf(T element) {
    List<T> list = new ArrayList<>();
    list.add(element);
    return list;
  }

  /** An element, and its position in a whole list or a chunk. */
  private final class Spot {
    final Function<Access, List<T>> reader;
    final int index;
    final T element;

    Spot(Function<Access, List<T>> reader, int index, T element) {
      this.reader = reader;
      this.index = index;
      this.element = element;
    }
  }
}
