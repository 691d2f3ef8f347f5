package io.spillway.codec;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** A list as Flink's canonical format has it: the elements with a comma between them. */
final class ListCodec<T> extends CollectionCodec<List<T>> {
  static final int SEPARATOR = ',';

  private final ListSerializer<T> lists;
  private final TypeSerializer<T> elements;

  ListCodec(ListSerializer<T> lists) {
    super(ValueKind.LIST, lists, lists.getElementSerializer());
    this.lists = lists;
    this.elements = lists.getElementSerializer();
  }

  @Override
  public ValueCodec<Object> duplicate() {
    return new ListCodec<>(new ListSerializer<>(elements.duplicate()));
  }

  /** Even if its elements cannot change, the job can remove them through the iterator. */
  @Override
  public boolean changesWhenExposed() {
    return true;
  }

  @Override
  public void forEachElement(Object value, BiConsumer<Object, Object> visitor) {
    List<?> list = value instanceof ArrayList ? (List<?>) value : List.of();
    for (int i = 0; i < list.size(); i++) {
      visitor.accept(i, list.get(i));
    }
  }

  @Override
  @SuppressWarnings("unchecked")
  public Object replaceElement(Object value, Object place, UnaryOperator<Object> replacement) {
    List<Object> list = value instanceof ArrayList ? (List<Object>) value : List.of();
    int index = (Integer) place;
    if (index < list.size()) {
      list.set(index, replacement.apply(list.get(index)));
    }
    return value;
  }

  @Override
  void writeWhole(List<T> list, DataOutputSerializer out) throws IOException {
    for (int i = 0; i < list.size(); i++) {
      if (i > 0) {
        out.writeByte(SEPARATOR);
      }
      elements.serialize(list.get(i), out);
    }
  }

  @Override
  List<T> readWhole(DataInputDeserializer in) throws IOException {
    List<T> list = new ArrayList<>();
    do {
      list.add(elements.deserialize(in));
    } while (in.skipBytes(1) == 1);
    return list;
  }

  @Override
  Object pack(byte[] stored, Packed.Failures failures) {
    return new PackedList<>(this, stored);
  }

  @Override
  @SuppressWarnings("unchecked")
  List<T> unpackWhole(Packed packed) throws IOException {
    PackedList<T> parts = (PackedList<T>) packed;
    List<T> list = readWhole(new DataInputDeserializer(parts.stored));
    list.addAll(parts.added);
    return list;
  }

  @Override
  int size(List<T> list) {
    return list.size();
  }

  @Override
  List<T> sample(List<T> list) {
    return list.subList(list.size() - 1, list.size());
  }

  @Override
  List<T> copyWhole(List<T> list) {
    return lists.copy(list);
  }

  @Override
  @SuppressWarnings("unchecked")
  List<T> changeWhole(List<T> list, ElementChange change) {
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
    return changed == null ? list : changed;
  }
}
