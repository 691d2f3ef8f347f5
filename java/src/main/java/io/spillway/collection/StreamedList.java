package io.spillway.collection;

import static org.apache.flink.util.Preconditions.checkState;

import io.spillway.table.Entry;
import java.util.AbstractList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A list that is too large for the heap, read a chunk at a time. {@code size} reads all of it, and
 * {@code get} is quick only while the index does not fall.
 */
final class StreamedList<T> extends AbstractList<T> {
  private final StoredLists<T> stored;
  private final Entry entry;
  private final long number;

  /** Whether the job gets this very list. If not, it is only read. */
  private final boolean shared;

  private final Consumer<List<T>> handedOut;

  /** The chunk after the last that it shows. */
  private long endChunk;

  private @Nullable Cursor indexed;
  private int size = -1;
  private long endAtSize;

  StreamedList(
      StoredLists<T> stored,
      Entry entry,
      ListPage bounds,
      boolean shared,
      Consumer<List<T>> handedOut) {
    this.stored = stored;
    this.entry = entry;
    this.number = bounds.number;
    this.endChunk = bounds.end;
    this.shared = shared;
    this.handedOut = handedOut;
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
    synchronized (stored.tiers) {
      refresh();
      if (size < 0 || endAtSize != endChunk) {
        long count = 0;
        for (long from = 0; from < endChunk; ) {
          ListPage page = page(from, Integer.MAX_VALUE);
          while (page.nextChunk() && page.chunk() < endChunk) {
            count += stored.decode(page).size();
          }
          from = page.next < page.end ? page.next : endChunk;
        }
        size = (int) Math.min(count, Integer.MAX_VALUE);
        endAtSize = endChunk;
      }
      return size;
    }
  }

  @Override
  public T get(int index) {
    return cursorAfter(index).last();
  }

  @Override
  public T set(int index, T element) {
    Cursor cursor = cursorAfter(index);
    return cursor.change(chunk -> chunk.set(cursor.position - 1, element));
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

  private Cursor newCursor() {
    synchronized (stored.tiers) {
      refresh();
      return new Cursor();
    }
  }

  /** As on hashmap, a shared list shows what was added since the job got it. */
  private void refresh() {
    ListPage bounds = stored.beginStreaming(entry, number);
    if (bounds != null && shared) {
      endChunk = bounds.end;
    }
  }

  private ListPage page(long from, int limit) {
    ListPage page = stored.page(entry, number, from, limit);
    if (page == null) {
      throw new IllegalStateException(
          "A large list of state '"
              + stored.codec.failures.state
              + "' was read after the record in which it was cleared or replaced. Copy its elements"
              + " before that.");
    }
    return page;
  }

  private final class Cursor implements Iterator<T> {
    private final long end = endChunk;
    private @Nullable ListPage page;
    private int versionOfPage = stored.version(entry.hash);

    /** The chunk to go on from. */
    private long next;

    /** The chunk of the element that came last, and its part unless the list has been cleared. */
    private long chunkNumber;

    private List<T> chunk = List.of();
    private HeldParts<List<T>>.@Nullable Part part;
    private int position;
    private long passed;
    private boolean canRemove;

    /** Looks ahead without leaving the chunk, from which an element may still be removed. */
    @Override
    public boolean hasNext() {
      if (position < chunk.size()) {
        return true;
      }
      synchronized (stored.tiers) {
        return peekChunk() != null;
      }
    }

    @Override
    public T next() {
      while (position >= chunk.size()) {
        stored.tiers.beforeAccess();
        synchronized (stored.tiers) {
          ListPage ahead = peekChunk();
          if (ahead == null) {
            throw new NoSuchElementException();
          }
          enter(ahead);
          position = 0;
          next = chunkNumber + 1;
          page = ahead.nextChunk() ? ahead : null;
        }
        handedOut.accept(chunk);
      }
      position++;
      passed++;
      canRemove = true;
      return last();
    }

    @Override
    public void remove() {
      checkState(canRemove, "remove() must follow a call to next().");
      canRemove = false;
      change(elements -> elements.remove(--position));
      size = -1;
      indexed = null;
    }

    /**
     * The element before the cursor. The job may change it, so it must come from a chunk that is
     * held.
     */
    T last() {
      if (part != null && shared) {
        follow();
      }
      return chunk.get(position - 1);
    }

    T change(Function<List<T>, T> change) {
      synchronized (stored.tiers) {
        follow();
        if (part != null) {
          stored.held.markUnwritten(part);
        }
        return change.apply(chunk);
      }
    }

    /** A page that stands on the next chunk, or null at the end. */
    private @Nullable ListPage peekChunk() {
      // A job that changes each chunk would make every page out of date.
      boolean isStale = versionOfPage != stored.version(entry.hash);
      ListPage ahead = isStale ? null : page;
      while (ahead == null && next < end) {
        versionOfPage = stored.version(entry.hash);
        ListPage read = page(next, isStale ? 1 : Integer.MAX_VALUE);
        if (read.nextChunk()) {
          ahead = read;
        } else {
          next = read.next < read.end ? read.next : end;
        }
      }
      page = ahead;
      return ahead != null && ahead.chunk() < end ? ahead : null;
    }

    private void enter(ListPage from) {
      chunkNumber = from.chunk();
      part = from.isCleared ? null : stored.hold(entry, from);
      chunk = part != null ? part.get() : stored.decode(from);
    }

    private void follow() {
      if (part == null || stored.held.use(part)) {
        return;
      }
      synchronized (stored.tiers) {
        ListPage again = stored.page(entry, number, chunkNumber, 1);
        part = null;
        if (again != null
            && !again.isCleared
            && again.nextChunk()
            && again.chunk() == chunkNumber) {
          List<T> before = chunk;
          enter(again);
          // One that has lost elements meanwhile no longer fits the position.
          if (chunk.size() != before.size()) {
            chunk = before;
            part = null;
          }
        }
      }
    }
  }
}
