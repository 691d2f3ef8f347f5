package io.spillway.collection;

import static org.apache.flink.util.Preconditions.checkState;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A streamed list for {@code values: copied}. It hands out copies as it is read. Changing it must
 * not reach the state, so the first change copies all of it to the heap.
 */
final class CopiedList<T> extends AbstractList<T> {
  private final List<T> stored;
  private final UnaryOperator<T> copy;
  private @Nullable List<T> own;

  CopiedList(List<T> stored, UnaryOperator<T> copy) {
    this.stored = stored;
    this.copy = copy;
  }

  @Override
  public int size() {
    return (own != null ? own : stored).size();
  }

  @Override
  public boolean isEmpty() {
    return !iterator().hasNext();
  }

  @Override
  public T get(int index) {
    return own != null ? own.get(index) : copy.apply(stored.get(index));
  }

  @Override
  public T set(int index, T element) {
    return own().set(index, element);
  }

  @Override
  public void add(int index, T element) {
    own().add(index, element);
  }

  @Override
  public T remove(int index) {
    return own().remove(index);
  }

  @Override
  public Spliterator<T> spliterator() {
    return Spliterators.spliteratorUnknownSize(iterator(), Spliterator.ORDERED);
  }

  @Override
  public Iterator<T> iterator() {
    return own != null ? own.iterator() : new Copies();
  }

  private List<T> own() {
    if (own == null) {
      List<T> copies = new ArrayList<>();
      stored.forEach(element -> copies.add(copy.apply(element)));
      own = copies;
    }
    return own;
  }

  private final class Copies implements Iterator<T> {
    private Iterator<T> source = stored.iterator();
    private boolean inOwn;
    private int passed;

    @Override
    public boolean hasNext() {
      return source.hasNext();
    }

    @Override
    public T next() {
      T element = source.next();
      passed++;
      return inOwn ? element : copy.apply(element);
    }

    @Override
    public void remove() {
      if (!inOwn) {
        checkState(passed > 0, "remove() must follow a call to next().");
        source = own().listIterator(passed - 1);
        source.next();
        inOwn = true;
      }
      source.remove();
    }
  }
}
