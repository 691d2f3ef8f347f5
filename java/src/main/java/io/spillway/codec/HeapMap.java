package io.spillway.codec;

import static java.util.Objects.requireNonNull;

import io.spillway.key.KeyForm;
import io.spillway.size.SizedAsHashMap;
import io.spillway.table.Entry;
import java.io.IOException;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A map on the heap: a hash table whose nodes are also in an array, in the order in which they
 * came. That array is sorted by the keys' bytes only when an iteration asks for it, and then only
 * what has been added since the last one.
 *
 * <p>Keys are in their normal form, and a null value is {@link ElementCodec#NULL}. As a {@link Map}
 * it can only be read.
 */
@Internal
public final class HeapMap extends AbstractMap<Object, Object> implements SizedAsHashMap {
  private static final int MIN_CAPACITY = 4;

  /** A smaller map that is iterated is likely to be in the processor's cache. */
  private static final int CACHED_SIZE = 1024;

  private @Nullable Node[] buckets = new Node[MIN_CAPACITY];

  /** Deleted nodes stay until the array is replaced. All those before {@code first} are deleted. */
  private Node[] nodes = new Node[MIN_CAPACITY];

  private int first;
  private int sortedEnd;
  private int end;
  private int size;

  /** Where the last page of sorted nodes ended, which is mostly where the next is wanted. */
  private int pageEnd;

  /** It only makes the processor fetch a page's objects together, which lie in no order. */
  @SuppressWarnings("UnusedVariable")
  private int fetched;

  /** Null if the map lacks the key. */
  public @Nullable Object find(Object key) {
    Node node = nodeOf(key, hashOf(key));
    return node == null ? null : node.element;
  }

  /** A map that has the key already keeps the object that it has for it. */
  public void set(Object key, Object element) {
    int hash = hashOf(key);
    Node node = nodeOf(key, hash);
    if (node != null) {
      node.element = element;
    } else {
      append(new Node(hash, key, element));
    }
  }

  public void delete(Object key) {
    Node node = nodeOf(key, hashOf(key));
    if (node == null) {
      return;
    }
    int bucket = node.hash & (buckets.length - 1);
    Node before = requireNonNull(buckets[bucket]);
    if (before == node) {
      buckets[bucket] = node.next;
    } else {
      while (before.next != node) {
        before = requireNonNull(before.next);
      }
      before.next = node.next;
    }
    node.next = null;
    node.deleted = true;
    size--;
    while (first < end && nodes[first].deleted) {
      first++;
    }
    sortedEnd = Math.max(sortedEnd, first);
    // A deleted node still has its element, for an open iterator.
    if (end - size > size / 2) {
      rebuild();
    }
  }

  @Override
  public int size() {
    return size;
  }

  /** All nodes in no particular order, some perhaps deleted. Later additions do not show in it. */
  public List<Node> unordered() {
    return Arrays.asList(nodes).subList(first, end);
  }

  /**
   * Up to {@code limit} nodes in the order of their keys' bytes. No snapshot may hold this map.
   *
   * @param after the bytes of the key before the first, or null to start at the least
   */
  public List<Node> ordered(KeyForm<?> keys, byte @Nullable [] after, int limit)
      throws IOException {
    sort(keys);
    List<Node> page = new ArrayList<>(Math.min(size, limit));
    int position = after == null ? first : resumeAfter(keys, after);
    for (; position < end && page.size() < limit; position++) {
      if (!nodes[position].deleted) {
        page.add(nodes[position]);
      }
    }
    pageEnd = position;
    for (int i = 0; size > CACHED_SIZE && i < page.size(); i++) {
      fetched += page.get(i).key.getClass() == page.get(i).element.getClass() ? 1 : 0;
    }
    return page;
  }

  /** Whether no node follows the page that {@link #ordered} has last given. */
  public boolean isAtEnd() {
    int position = pageEnd;
    while (position < end && nodes[position].deleted) {
      position++;
    }
    return position == end;
  }

  /** A map in the same order, without the elements for which {@code change} gives null. */
  HeapMap transform(UnaryOperator<Object> copyKey, ValueCodec.ElementChange change) {
    HeapMap changed = new HeapMap();
    for (int i = first; i < end; i++) {
      Node node = nodes[i];
      Object element = node.deleted ? null : change.apply(node.element);
      if (element != null) {
        changed.append(new Node(node.hash, copyKey.apply(node.key), element));
        changed.sortedEnd += i < sortedEnd ? 1 : 0;
      }
    }
    return changed;
  }

  @Override
  public Set<Entry<Object, Object>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public int size() {
        return size;
      }

      @Override
      public Iterator<Entry<Object, Object>> iterator() {
        return new Entries();
      }
    };
  }

  private @Nullable Node nodeOf(Object key, int hash) {
    @Nullable Node[] table = buckets;
    Node node = table[hash & (table.length - 1)];
    while (node != null && !(node.hash == hash && (node.key == key || key.equals(node.key)))) {
      node = node.next;
    }
    return node;
  }

  private void append(Node node) {
    if (end == nodes.length) {
      rebuild();
    }
    link(node);
    nodes[end++] = node;
    size++;
  }

  private void link(Node node) {
    int bucket = node.hash & (buckets.length - 1);
    node.next = buckets[bucket];
    buckets[bucket] = node;
  }

  /** Drops the deleted nodes, and leaves room for half as many again as there are. */
  private void rebuild() {
    Node[] kept = new Node[Math.max(MIN_CAPACITY, size + size / 2 + 1)];
    int bucketCount = Integer.highestOneBit(2 * kept.length - 1);
    boolean relinks = bucketCount != buckets.length;
    buckets = relinks ? new Node[bucketCount] : buckets;
    int count = 0;
    int sorted = 0;
    for (int i = first; i < end; i++) {
      if (!nodes[i].deleted) {
        kept[count++] = nodes[i];
        sorted += i < sortedEnd ? 1 : 0;
        if (relinks) {
          link(nodes[i]);
        }
      }
    }
    first = 0;
    sortedEnd = sorted;
    end = count;
    nodes = kept;
  }

  /** Sorts the additions, and merges them into the rest from the back. */
  private void sort(KeyForm<?> keys) throws IOException {
    if (sortedEnd == end) {
      return;
    }
    List<Entry<byte[], Node>> added = new ArrayList<>(end - sortedEnd);
    for (int i = sortedEnd; i < end; i++) {
      added.add(Map.entry(keys.bytesOf(nodes[i].key), nodes[i]));
    }
    added.sort(Entry.comparingByKey(Arrays::compareUnsigned));
    int unmoved = sortedEnd;
    for (int left = added.size(); left > 0; left--) {
      int position = positionAfter(keys, added.get(left - 1).getKey(), unmoved);
      System.arraycopy(nodes, position, nodes, position + left, unmoved - position);
      nodes[position + left - 1] = added.get(left - 1).getValue();
      unmoved = position;
    }
    sortedEnd = end;
  }

  private int resumeAfter(KeyForm<?> keys, byte[] key) throws IOException {
    boolean goesOn =
        pageEnd > first
            && pageEnd <= end
            && !nodes[pageEnd - 1].deleted
            && Arrays.equals(keys.bytesOf(nodes[pageEnd - 1].key), key);
    return goesOn ? pageEnd : positionAfter(keys, key, end);
  }

  /** The first of the sorted nodes before {@code limit} whose key is greater, or {@code limit}. */
  private int positionAfter(KeyForm<?> keys, byte[] key, int limit) throws IOException {
    int low = first;
    int high = limit;
    // Timestamps and sequence numbers come in order, so the last node is asked first.
    for (int middle = high - 1; low < high; middle = (low + high) >>> 1) {
      if (Arrays.compareUnsigned(keys.bytesOf(nodes[middle].key), key) > 0) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  private static int hashOf(Object key) {
    int hash = key.hashCode() * 0x9e37_79b9;
    return hash ^ (hash >>> 16);
  }

  /** A key and its element, both of which outlast its deletion. */
  public static final class Node implements Entry<Object, Object> {
    private final int hash;
    private final Object key;
    private Object element;
    private @Nullable Node next;
    private boolean deleted;

    private Node(int hash, Object key, Object element) {
      this.hash = hash;
      this.key = key;
      this.element = element;
    }

    /** A node of no map. */
    public Node(Object key, Object element) {
      this(0, key, element);
    }

    public boolean isDeleted() {
      return deleted;
    }

    @Override
    public Object getKey() {
      return key;
    }

    @Override
    public Object getValue() {
      return element;
    }

    @Override
    public Object setValue(Object newElement) {
      throw new UnsupportedOperationException();
    }
  }

  private final class Entries implements Iterator<Entry<Object, Object>> {
    private final Node[] walked = nodes;
    private final int limit = Math.min(end, walked.length);
    private int position = first;

    @Override
    public boolean hasNext() {
      // A query's thread may see a slot before it is filled.
      while (position < limit && (walked[position] == null || walked[position].deleted)) {
        position++;
      }
      return position < limit;
    }

    @Override
    public Entry<Object, Object> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      return walked[position++];
    }
  }
}
