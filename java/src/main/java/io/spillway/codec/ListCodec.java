package io.spillway.codec;

import io.spillway.limits.Copies;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A list as Flink's canonical format has it: the elements with a comma between them. */
@Internal
public final class ListCodec<T> extends ValueCodec<List<T>> {
  private static final int SEPARATOR = ',';

  private final ListSerializer<T> lists;
  private final TypeSerializer<T> elements;

  public ListCodec(ListSerializer<T> lists) {
    super(ValueKind.LIST, lists, lists.getElementSerializer());
    this.lists = lists;
    this.elements = lists.getElementSerializer();
  }

  @Override
  public ValueCodec<List<T>> duplicate() {
    return new ListCodec<>(new ListSerializer<>(elements.duplicate()));
  }

  @Override
  public void write(List<T> list, DataOutputSerializer out) throws IOException {
    out.writeByte(INLINE);
    writeElements(list, out);
  }

  public void writeElements(List<T> list, DataOutputSerializer out) throws IOException {
    for (int i = 0; i < list.size(); i++) {
      if (i > 0) {
        out.writeByte(SEPARATOR);
      }
      elements.serialize(list.get(i), out);
    }
  }

  @Override
  public List<T> read(DataInputDeserializer in) throws IOException {
    in.skipBytesToRead(1);
    List<T> list = new ArrayList<>();
    readElements(in, list);
    return list;
  }

  /** Adds all that {@code in} has left, which is at least one element. */
  public void readElements(DataInputDeserializer in, List<T> target) throws IOException {
    do {
      target.add(elements.deserialize(in));
    } while (in.skipBytes(1) == 1);
  }

  @Override
  public boolean isEmpty(List<T> list) {
    return list.isEmpty();
  }

  @Override
  public boolean isMutable() {
    return true;
  }

  /** Even if its elements cannot change, the job can remove them through the iterator. */
  @Override
  public boolean changesWhenExposed() {
    return true;
  }

  @Override
  public long estimateBytes(List<T> list, DataOutputSerializer scratch) throws IOException {
    writeElements(list.subList(Math.max(0, list.size() - 1), list.size()), scratch);
    return (long) scratch.length() * list.size();
  }

  @Override
  public List<T> copy(List<T> list) {
    return Copies.of(lists, list);
  }

  @Override
  @SuppressWarnings("unchecked")
  public @Nullable List<T> changeElements(List<T> list, ElementChange change) {
    List<T> changed = null;
    for (int i = 0; i < list.size(); i++) {
      T element = (T) change.apply(list.get(i));
      if (changed == null && element != list.get(i)) {
        changed = new ArrayList<>(list.subList(0, i));
      }
      if (changed != null && element != null) {
        changed.add(element);
      }
    }
    List<T> left = changed == null ? list : changed;
    return left.isEmpty() ? null : left;
  }

  @Override
  public void forEachElement(List<T> list, BiConsumer<Object, Object> visitor) {
    for (int i = 0; i < list.size(); i++) {
      visitor.accept(i, list.get(i));
    }
  }

  @Override
  @SuppressWarnings("unchecked")
  public List<T> replaceElement(List<T> list, Object place, UnaryOperator<Object> replacement) {
    int index = (Integer) place;
    if (index < list.size()) {
      list.set(index, (T) replacement.apply(list.get(index)));
    }
    return list;
  }
}
