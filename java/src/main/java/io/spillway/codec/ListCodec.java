package io.spillway.codec;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.ListSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** A list as Flink's canonical format has it: the elements with a comma between them. */
final class ListCodec<T> extends ValueCodec<List<T>> {
  private final TypeSerializer<T> elements;

  ListCodec(ListSerializer<T> serializer) {
    super(serializer);
    elements = serializer.getElementSerializer();
  }

  @Override
  public ValueCodec<List<T>> duplicate() {
    return new ListCodec<>(new ListSerializer<>(elements.duplicate()));
  }

  @Override
  public void write(List<T> list, DataOutputSerializer out) throws IOException {
    for (int i = 0; i < list.size(); i++) {
      if (i > 0) {
        out.writeByte(',');
      }
      elements.serialize(list.get(i), out);
    }
  }

  @Override
  public List<T> read(DataInputDeserializer in) throws IOException {
    List<T> list = new ArrayList<>();
    do {
      list.add(elements.deserialize(in));
    } while (in.skipBytes(1) == 1);
    return list;
  }

  @Override
  public long estimateBytes(List<T> list, DataOutputSerializer scratch) throws IOException {
    write(list.subList(Math.max(0, list.size() - 1), list.size()), scratch);
    return (long) scratch.length() * list.size();
  }

  @Override
  public boolean isEmpty(List<T> list) {
    return list.isEmpty();
  }

  @Override
  public boolean isCollection() {
    return true;
  }

  @Override
  public @Nullable List<T> retainElements(List<T> list, Predicate<Object> keep) {
    if (list.stream().allMatch(keep)) {
      return list;
    }
    List<T> kept = list.stream().filter(keep).collect(Collectors.toCollection(ArrayList::new));
    return kept.isEmpty() ? null : kept;
  }

  @Override
  @SuppressWarnings("unchecked")
  public List<T> replaceElements(List<T> list, UnaryOperator<Object> replacement) {
    list.replaceAll(element -> (T) replacement.apply(element));
    return list;
  }
}
