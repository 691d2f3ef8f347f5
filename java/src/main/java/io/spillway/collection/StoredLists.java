package io.spillway.collection;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeCollections;
import io.spillway.bridge.Reply;
import io.spillway.codec.ListCodec;
import io.spillway.codec.ValueCodec;
import io.spillway.codec.ValueInput;
import io.spillway.limits.Limit;
import io.spillway.size.HeapLayout;
import io.spillway.table.Entry;
import io.spillway.table.GuardedCodec;
import io.spillway.table.Sharing;
import io.spillway.table.StateTable;
import io.spillway.table.TableContext;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** One state's lists in the store. A part is a chunk, under its number, or a run of additions. */
final class StoredLists<T> extends StoredCollections<List<T>, List<T>> {
  /** The heap that a run of additions may take before the next begins. */
  private static final long RUN_BYTES = 8 << 10;

  /** A list of up to this many bytes keeps them while it is cached, to save writing them again. */
  private static final int MAX_COMPARED_BYTES = 1 << 10;

  private static final int ANY_COUNT = Integer.MAX_VALUE;

  private final ListCodec<T> lists;

  /** The lists that the job reads piece by piece in this record. They must keep their chunks. */
  private final Set<Entry> streamed = new HashSet<>();

  private int streamedInRecord;

  StoredLists(TableContext<List<T>> context) {
    super(context, context.codec.values);
    lists = (ListCodec<T>) context.codec.values;
  }

  /**
   * Additions wait on the heap for a while, so that the job can change them and they go together.
   */
  void append(Entry entry, T element) {
    long bytes = weigher.estimateElement(null, element);
    HeldParts<List<T>>.Holding holding = held.of(entry);
    HeldParts<List<T>>.Part run = holding == null ? null : holding.unwritten.peekLast();
    if (run != null && run.place == null && run.bytes < RUN_BYTES) {
      run.get().add(element);
      held.grow(run, bytes);
      held.use(run);
    } else {
      List<T> elements = new ArrayList<>(1);
      elements.add(element);
      prefetcher.expectWrite(entry);
      held.addUnwritten(entry, null, elements, bytes);
    }
  }

  /**
   * A page with the list's number and its end, for reading it piece by piece. Null if it has no
   * number.
   */
  @Nullable ListPage beginStreaming(Entry entry, long number) {
    held.write(entry, false);
    ListPage bounds = page(entry, number, 0, 0);
    if (bounds == null || bounds.number == NativeCollections.NO_NUMBER) {
      streamed().remove(entry);
      return null;
    } else if (!bounds.isCleared) {
      streamed().add(entry);
    }
    return bounds;
  }

  /** Null if there is no such list. */
  @Nullable ListPage page(Entry entry, long number, long from, int limit) {
    Reply reply =
        note(entry, natives.scanList(entry.partition.id, entry.keyBytes, number, from, limit));
    return reply.found() ? new ListPage(reply) : null;
  }

  /** The current chunk of a page that is up to date, held on the heap. */
  HeldParts<List<T>>.Part hold(Entry entry, ListPage page) {
    HeldParts<List<T>>.Part part = held.find(entry, page.chunk());
    if (part != null) {
      return part;
    }
    List<T> elements = decode(page);
    return held.add(
        entry,
        page.chunk(),
        elements,
        Math.max(page.length(), weigh(elements)),
        sharesElements ? page.copyElements() : null);
  }

  List<T> decode(ListPage page) {
    List<T> elements = new ArrayList<>();
    decode(lists, page, elements);
    return elements;
  }

  /**
   * The latest part with an element that passes a test, among those that the job may have objects
   * of.
   */
  HeldParts<List<T>>.@Nullable Part findPart(Entry entry, Predicate<Object> test) {
    HeldParts<List<T>>.Holding holding = held.of(entry);
    if (holding == null) {
      return null;
    }
    for (Iterator<HeldParts<List<T>>.Part> runs = holding.unwritten.descendingIterator();
        runs.hasNext(); ) {
      HeldParts<List<T>>.Part run = runs.next();
      if (run.get().stream().anyMatch(test)) {
        return run;
      }
    }
    Long chunk =
        holding.placed.values().stream()
            .filter(
                part ->
                    part.release != null
                        ? part.release.has(test)
                        : part.get().stream().anyMatch(test))
            .map(part -> (Long) requireNonNull(part.place))
            .max(Long::compare)
            .orElse(null);
    return chunk == null ? null : held.find(entry, chunk);
  }

  /**
   * Drops the expired elements at the start of a list, up to a page of them. Returns their bytes,
   * or zero if there are no more.
   */
  long dropExpired(Entry entry, ValueCodec.ElementChange dropExpired) {
    ListPage page =
        streamed().contains(entry) ? null : page(entry, NativeCollections.NO_NUMBER, 0, ANY_COUNT);
    long droppedBytes = 0;
    while (page != null && page.nextChunk()) {
      HeldParts<List<T>>.Part part = held.find(entry, page.chunk());
      List<T> elements = part != null ? part.get() : decode(page);
      List<T> left = lists.changeElements(elements, dropExpired);
      int leftCount = left == null ? 0 : left.size();
      if (leftCount < elements.size()) {
        droppedBytes += (long) page.length() * (elements.size() - leftCount) / elements.size();
        if (part != null) {
          part.value = left != null ? left : new ArrayList<>();
          held.markUnwritten(part);
          held.write(entry, false);
        } else {
          write(entry, page.chunk(), left != null ? left : List.of(), null, true);
        }
      }
      if (left != null) {
        break;
      }
    }
    return droppedBytes;
  }

  @Override
  public void forget(Entry entry) {
    if (streamed().remove(entry)) {
      Entry holder = open(entry.partition, entry.hash, entry.key, entry.namespace);
      clear(holder, true);
    }
    super.forget(entry);
  }

  @Override
  public @Nullable List<T> read(Entry entry, Object place) {
    ListPage page = page(entry, NativeCollections.NO_NUMBER, (Long) place, 1);
    return page != null && page.nextChunk() && place.equals(page.chunk()) ? decode(page) : null;
  }

  @Override
  public @Nullable Object write(
      Entry entry,
      @Nullable Object place,
      List<T> elements,
      byte @Nullable [] readBytes,
      boolean apart) {
    DataOutputSerializer out = codec.buffer();
    codec.failures.activity.setSerializing(true);
    try {
      lists.writeElements(elements, out);
      Limit.checkRecordValue(out.length());
    } catch (Throwable e) {
      throw codec.failures.failure("serialize a value", e);
    } finally {
      codec.failures.activity.setSerializing(false);
    }
    counters.writtenBytes += out.length();
    if (place == null) {
      boolean alone = apart || streamed().contains(entry);
      Reply reply =
          noteWrite(entry, natives.append(entry.partition.id, entry.keyBytes, out, alone));
      return alone ? reply.number(0) : null;
    } else if (elements.isEmpty() || !GuardedCodec.isUnchanged(out, 0, readBytes)) {
      noteChange(entry);
      if (!noteWrite(
              entry,
              natives.replaceChunk(
                  entry.partition.id,
                  entry.keyBytes,
                  (Long) place,
                  out,
                  streamed().contains(entry)))
          .exists()) {
        streamed().remove(entry);
      }
    }
    return elements.isEmpty() ? null : place;
  }

  @Override
  public @Nullable List<T> peek(Entry entry, GuardedCodec<List<T>> ownCodec) {
    HeldParts<List<T>>.Holding holding = held.of(entry);
    List<T> list = new ArrayList<>();
    for (long from = 0, end = 1; from < end; ) {
      Reply reply =
          natives.scanList(
              entry.partition.id, entry.keyBytes, NativeCollections.NO_NUMBER, from, ANY_COUNT);
      if (!reply.found()) {
        break;
      }
      ListPage page = new ListPage(reply);
      while (page.nextChunk()) {
        HeldParts<List<T>>.Part part = holding == null ? null : holding.placed.get(page.chunk());
        if (part != null && part.value != null) {
          list.addAll(part.get());
        } else {
          decode((ListCodec<T>) ownCodec.values, page, list);
        }
      }
      from = page.next;
      end = page.end;
    }
    addRuns(holding, list);
    return list;
  }

  @Override
  @Nullable List<T> assemble(Entry entry, long maxBytes) {
    HeldParts<List<T>>.Holding holding = held.of(entry);
    boolean anySize = maxBytes == StateTable.ANY_SIZE;
    if (!anySize && ((holding != null && holding.entry.oversize) || streamed().contains(entry))) {
      entry.oversize = true;
      return null;
    }
    Reply first = note(entry, natives.openList(entry.partition.id, entry.keyBytes));
    if (entry.oversize && !anySize) {
      return null;
    }
    List<T> list = new ArrayList<>();
    long readBytes = 0;
    for (ListPage page = first.found() ? new ListPage(first) : null;
        page != null;
        page = page.next < page.end ? page(entry, page.number, page.next, ANY_COUNT) : null) {
      int before = list.size();
      while (page.nextChunk()) {
        HeldParts<List<T>>.Part part = holding == null ? null : held.find(entry, page.chunk());
        if (part != null) {
          list.addAll(part.get());
        } else {
          decode(lists, page, list);
        }
        if (holding == null && mayChange(page)) {
          entry.readBytes = page.copyElements();
        }
        readBytes += page.length();
      }
      // The table weighs a list that is one short page.
      if (before > 0 || page.next < page.end || readBytes > BATCH_BYTES) {
        entry.bytes += weigh(list.subList(before, list.size()));
      }
      entry.bytes = Math.max(entry.bytes, readBytes);
      if (entry.bytes > maxBytes) {
        markOversize(entry, readBytes, entry.bytes);
        return null;
      }
    }
    addRuns(holding, list);
    return list.isEmpty() ? null : list;
  }

  @Override
  void writeInParts(Entry entry, List<T> list, long heapBytes) {
    int perRun = (int) Math.max(1, RUN_BYTES * list.size() / heapBytes);
    for (int from = 0; from < list.size(); from += perRun) {
      List<T> run = new ArrayList<>(list.subList(from, Math.min(from + perRun, list.size())));
      held.addUnwritten(entry, null, run, heapBytes * run.size() / list.size());
    }
  }

  /** Whether the page is a short list, whole, which the job may change without saying so. */
  private boolean mayChange(ListPage page) {
    return codec.sharing == Sharing.SHARED
        && page.number == NativeCollections.NO_NUMBER
        && page.length() <= MAX_COMPARED_BYTES;
  }

  private void addRuns(HeldParts<List<T>>.@Nullable Holding holding, List<T> list) {
    if (holding != null) {
      holding.unwritten.stream()
          .filter(part -> part.place == null)
          .forEach(run -> list.addAll(run.get()));
    }
  }

  private long weigh(List<T> elements) {
    long bytes = 0;
    for (T element : elements) {
      bytes += HeapLayout.REFERENCE_BYTES + weigher.estimateElement(null, element);
    }
    return bytes;
  }

  private void decode(ListCodec<T> reader, ListPage page, List<T> target) {
    codec.failures.activity.setSerializing(true);
    try {
      reader.readElements(page.elements(new ValueInput()), target);
    } catch (Throwable e) {
      throw codec.failures.failure("deserialize a value", e);
    } finally {
      codec.failures.activity.setSerializing(false);
    }
  }

  private Set<Entry> streamed() {
    if (streamedInRecord != tiers.record() && !streamed.isEmpty()) {
      streamed.clear();
    }
    streamedInRecord = tiers.record();
    return streamed;
  }
}
