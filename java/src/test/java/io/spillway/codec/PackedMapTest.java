package io.spillway.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.config.Semantics;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.junit.jupiter.api.Test;

class PackedMapTest {
  private final MapCodec codec =
      new MapCodec(
          new MapSerializer<>(StringSerializer.INSTANCE, StringSerializer.INSTANCE),
          Semantics.HASHMAP);

  @Test
  void matchesAMapThroughRoundTrips() throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    Map<String, Object> model = new HashMap<>(Map.of("first", "value"));
    byte[] stored = bytesOf(heapMapOf(model));
    for (int trip = 0; trip < 3000; trip++) {
      MapElements packed = readPacked(stored);
      assertThat(packed).isInstanceOf(Packed.class);
      for (int use = 0; use < Packed.MAX_USES; use++) {
        String key = "k".repeat(40 * random.nextInt(6));
        Object value = random.nextInt(5) == 0 ? ElementCodec.NULL : "v".repeat(random.nextInt(200));
        assertThat(packed.find(key)).isEqualTo(model.get(key));
        if (random.nextBoolean()) {
          packed.set(key, value);
          model.put(key, value);
        } else {
          String gone = random.nextBoolean() ? key : "first";
          packed.delete(gone);
          model.remove(gone);
        }
        assertThat(codec.isEmpty(packed)).isEqualTo(model.isEmpty());
      }
      assertThat(codec.duplicate().unpack(packed)).isEqualTo(model);
      packed.set("first", "again");
      model.put("first", "again");
      stored = bytesOf(packed);
      assertThat(codec.read(new DataInputDeserializer(stored))).isEqualTo(model);
    }
  }

  /** The store then drops the write, and the next checkpoint lacks the entry. */
  @Test
  void readingLeavesTheBytesAsTheyWere() throws IOException {
    byte[] stored = bytesOf(heapMapOf(Map.of("a", "1", "b", "2", "c", "3")));
    MapElements packed = readPacked(stored);
    assertThat("" + packed.find("c") + packed.find("z") + packed.find("a")).isEqualTo("3null1");
    assertThat(bytesOf(packed)).isEqualTo(stored);
  }

  private static HeapMap heapMapOf(Map<String, ?> entries) {
    HeapMap map = new HeapMap();
    entries.forEach(map::set);
    return map;
  }

  private MapElements readPacked(byte[] stored) throws IOException {
    return (MapElements)
        codec.readPacked(new DataInputDeserializer(stored), IllegalStateException::new);
  }

  private byte[] bytesOf(Object map) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(64);
    codec.write(map, out);
    return out.getCopyOfBuffer();
  }
}
