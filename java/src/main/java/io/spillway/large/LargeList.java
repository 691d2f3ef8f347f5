package io.spillway.large;

import io.spillway.codec.Head;
import io.spillway.tier.Access;
import io.spillway.tier.EntryKey;
import java.util.AbstractList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A large list, read a chunk at a time. {@code size} reads all of it, and {@code get} is quick only
 * while the index does not fall.
 */
final class LargeList<T> extends AbstractList<T> {
  private final Lists<T> lists;
  private final int group;

  /** What the list's entry has now. */
  private final Supplier<@Nullable Object> entry;

  /** Whether the job gets this very list. If not, it is only read. */
  private final boolean shared;

  private final Consumer<List<T>> handedOut;
  private final int expiredHeadsBefore;
  private Head head;

  /** How many elements the last chunk had. Those that are added later are not seen. */
  private int lastChunkSize;

  private int size = -1;
  private @Nullable Cursor indexed;

  LargeList(
      Lists<T> lists,
      int group,
      Head head,
      Supplier<@Nullable Object> entry,
      boolean shared,
      Consumer<List<T>> handedOut) {
    this.handedOut = handedOut;
    this.lists = lists;
    this.group = group;
    this.head = head;
    this.entry = entry;
    this.shared = shared;

    expiredHeadsBefore = lists.expiredHeads;
    lastChunkSize = lists.chunk(group, head, head.endChunk - 1, Access.READ).size();
  }

  @Override
  public Iterator<T> iterator() {
    return newCursor();
  }

  @Override
  public Spliterator<T> spliterator() {
    return Spliterators.spliteratorUnknownSize(
        iterator(), Spliterator.ORDERED | Spliterator.NONNULL);
  }

  @Override
  public boolean isEmpty() {
    return !iterator().hasNext();
  }

  @Override
  public int size() {
    if (size < 0) {
      long count = 0;
      for (Cursor cursor = newCursor(); cursor.hasNext(); cursor.position = cursor.end) {
        count += cursor.end;
      }
      size = (int) Math.min(count, Integer.MAX_VALUE);
    }
    return size;
  }

  @Override
  public T get(int index) {
    return cursorAfter(index).last();
  }

  @Override
  public T set(int index, T element) {
    Cursor cursor = cursorAfter(index);
    cursor.chunk = lists.chunk(group, head, cursor.number, Access.WRITE);
    return cursor.chunk.set(cursor.position - 1, element);
  }

  private Cursor cursorAfter(int index) {
    Cursor cursor = indexed == null || indexed.passed > index + 1L ? newCursor() : indexed;
    indexed = null;
    while (cursor.passed <= index && cursor.hasNext()) {
      cursor.next();
    }
    if (index < 0 || cursor.passed <= index) {
      throw new IndexOutOfBoundsException(index);
    }
    indexed = cursor;
    return cursor;
  }

  /** As on hashmap, a shared list shows what was added since the job got it. */
  private Cursor newCursor() {
    Head now = shared ? headNow() : null;
    if (now != null) {
      head = now;
    }
    if (shared) {
      lastChunkSize = lists.chunk(group, head, head.endChunk - 1, Access.READ).size();
    }
    return new Cursor(head, lastChunkSize);
  }

  /** Null if the entry has another list by now, or none. */
  private @Nullable Head headNow() {
    Object stored = entry.get();
    return stored instanceof Head && ((Head) stored).id == head.id ? (Head) stored : null;
  }

  private final class Cursor implements Iterator<T> {
    private final Access access = shared ? Access.EXPOSE : Access.READ;
    private final long endChunk;
    private final int lastEnd;
    private long number;
    private List<T> chunk = List.of();
    private int hash;
    private int movesAtRead;
    private int position;
    private int end;
    private long passed;

    /** Where the element that {@code next} returned last is, if it can be removed. */
    private long removableNumber;

    private int removablePosition = -1;

    Cursor(Head bounds, int lastEnd) {
      this.number = bounds.firstChunk - 1;
      this.endChunk = bounds.endChunk;
      this.lastEnd = lastEnd;
    }

    @Override
    public boolean hasNext() {
      while (position == end && number + 1 < endChunk) {
        lists.tiers.beforeAccess();
        chunk = lists.chunk(group, head, ++number, access);
        if (chunk.isEmpty() && wasClearedEarlier()) {
          throw lists.clearedEarlier();
        }
        handedOut.accept(chunk);
        hash = EntryKey.hash(head.id, number);
        movesAtRead = lists.tiers.moves();
        position = 0;
        end = number + 1 == endChunk ? Math.min(lastEnd, chunk.size()) : chunk.size();
      }
      return position < end;
    }

    @Override
    public T next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      removableNumber = number;
      removablePosition = position++;
      passed++;
      return last();
    }

    /** The element before the cursor, which must be in its chunk. */
    T last() {
      if (shared) {
        followChunk();
      }
      return chunk.get(position - 1);
    }

    @Override
    public void remove() {
      if (removablePosition < 0) {
        throw new IllegalStateException("remove() must follow a call to next().");
      }
      List<T> live = lists.chunk(group, head, removableNumber, Access.WRITE);
      if (removablePosition < live.size()) {
        live.remove(removablePosition);
        if (live.isEmpty()) {
          lists.parts.remove(group, head.id, removableNumber);
        }
        if (removableNumber == number) {
          chunk = live;
          position--;
          end--;
        }
      }
      removablePosition = -1;
      size = -1;
      indexed = null;
    }

    /** The job may change the element, so it must come from the chunk that the table has now. */
    private void followChunk() {
      if (movesAtRead != lists.tiers.moves()) {
        List<T> live = lists.chunk(group, head, number, access);
        // One that has lost expired elements no longer fits the position.
        chunk = live.size() < chunk.size() ? chunk : live;
        movesAtRead = lists.tiers.moves();
      }
      lists.parts.pins.touch(hash, 0);
    }

    private boolean wasClearedEarlier() {
      return !lists.tiers.trash.holds(group, head)
          && headNow() == null
          && lists.expiredHeads == expiredHeadsBefore;
    }
  }
}
