package io.spillway.large;

import io.spillway.codec.Head;
import io.spillway.codec.HeapMap;
import io.spillway.codec.KeyCodec;
import io.spillway.codec.MapElements;
import io.spillway.codec.RecordBatch;
import io.spillway.key.KeyForm;
import io.spillway.tier.Access;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.jspecify.annotations.Nullable;

/** A large map, seen through its head. */
@Internal
public final class LargeMap implements MapElements {
  /** Stands for the element of a node in a page, which has only keys. */
  public static final Object UNREAD = new Object();

  private final Maps maps;
  private final int group;
  private final Head head;
  private final Long id;

  LargeMap(Maps maps, int group, Head head) {
    this.maps = maps;
    this.group = group;
    this.head = head;
    this.id = head.id;
  }

  @Override
  public @Nullable Object find(Object key) {
    return element(key, maps.valueAccess);
  }

  @Override
  public boolean has(Object key) {
    return element(key, Access.READ) != null;
  }

  @Override
  public void set(Object key, Object element) {
    if (maps.parts.get(group, id, key, Access.READ) == null) {
      maps.directory.add(group, maps.parts.keyBytes(id, key));
    }
    maps.parts.put(group, id, key, element);
    maps.writes++;
    maps.tiers.trash.removeSome();
  }

  @Override
  public void delete(Object key) {
    if (has(key)) {
      maps.removeElement(group, id, key);
    }
  }

  @Override
  public boolean isEmpty() {
    return !maps.directory.keys(group, head.keyPrefix(), 1).next();
  }

  /** Up to {@code limit} keys in the order of their bytes, read with the caller's codec. */
  List<HeapMap.Node> page(KeyCodec keys, byte @Nullable [] after, int limit) throws IOException {
    List<HeapMap.Node> page = new ArrayList<>();
    DataInputDeserializer in = new DataInputDeserializer();
    // The least key after another is that one with a zero byte more.
    byte[] from =
        after == null
            ? head.keyPrefix()
            : ByteBuffer.allocate(Long.BYTES + after.length + 1).putLong(id).put(after).array();
    while (page.size() < limit) {
      RecordBatch batch = maps.directory.keys(group, from, limit - page.size());
      if (!batch.next()) {
        break;
      }
      do {
        keys.readKey(batch.key(in));
        page.add(new HeapMap.Node(keys.readNamespace(in), UNREAD));
      } while (batch.next());
      from = Arrays.copyOf(batch.copyKey(), batch.keyLength() + 1);
    }
    return page;
  }

  private @Nullable Object element(Object key, Access access) {
    return key != KeyForm.NULL || maps.takesNullKeys()
        ? maps.parts.get(group, id, key, access)
        : null;
  }
}
