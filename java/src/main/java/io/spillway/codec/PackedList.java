package io.spillway.codec;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/** A list that can only be added to. */
@Internal
public final class PackedList<T> implements Packed {
  final byte[] stored;
  final List<T> added = new ArrayList<>(1);
  private final ListCodec<T> codec;

  PackedList(ListCodec<T> codec, byte[] stored) {
    this.codec = codec;
    this.stored = stored;
  }

  public void add(T element) {
    added.add(element);
  }

  @Override
  public int storedBytes() {
    return stored.length;
  }

  @Override
  public int uses() {
    return added.size();
  }

  @Override
  public boolean isEmpty() {
    return false;
  }

  @Override
  public void write(DataOutputSerializer out) throws IOException {
    out.write(stored);
    if (!added.isEmpty()) {
      out.writeByte(ListCodec.SEPARATOR);
      codec.writeWhole(added, out);
    }
  }
}
