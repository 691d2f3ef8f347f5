package io.spillway.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.flink.api.common.typeutils.base.BigIntSerializer;
import org.apache.flink.api.common.typeutils.base.MapSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.junit.jupiter.api.Test;

class PackedMapTest {
  private MapCodec<?, String> codec =
      new MapCodec<>(new MapSerializer<>(StringSerializer.INSTANCE, StringSerializer.INSTANCE));

  @Test
  void matchesAMapThroughRoundTrips() throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    Map<String, String> model = new HashMap<>(Map.of("first", "value"));
    byte[] stored = bytesOf(model);
    for (int trip = 0; trip < 3000; trip++) {
      Map<String, String> packed = readPacked(stored);
      assertThat(packed).isInstanceOf(Packed.class);
      for (int use = 0; use < Packed.MAX_USES; use++) {
        String key = "k".repeat(40 * random.nextInt(6));
        String value = random.nextInt(5) == 0 ? null : "v".repeat(random.nextInt(200));
        assertThat(packed.containsKey(key)).isEqualTo(model.containsKey(key));
        if (random.nextBoolean()) {
          assertThat(packed.put(key, value)).isEqualTo(model.put(key, value));
        } else {
          String gone = random.nextBoolean() ? key : "first";
          assertThat(packed.remove(gone)).isEqualTo(model.remove(gone));
        }
        assertThat(codec.isEmpty(packed)).isEqualTo(model.isEmpty());
      }
      assertThat(codec.duplicate().unpack(packed)).isEqualTo(model);
      assertThat(packed.put("first", "again")).isEqualTo(model.put("first", "again"));
      stored = bytesOf(packed);
      assertThat(codec.read(new DataInputDeserializer(stored))).isEqualTo(model);
    }
  }

  /** The store then drops the write, and the next checkpoint lacks the entry. */
  @Test
  void readingLeavesTheBytesAsTheyWere() throws IOException {
    byte[] stored = bytesOf(new HashMap<>(Map.of("a", "1", "b", "2", "c", "3")));
    Map<String, String> packed = readPacked(stored);
    assertThat(packed.get("c") + packed.get("z") + packed.get("a")).isEqualTo("3null1");
    assertThat(bytesOf(packed)).isEqualTo(stored);
  }

  @Test
  void equalNumbersWithDifferentBytesAreOneKey() throws IOException {
    codec =
        new MapCodec<>(new MapSerializer<>(BigIntSerializer.INSTANCE, StringSerializer.INSTANCE));
    byte[] stored = bytesOf(new HashMap<>(Map.of(new BigInteger("1"), "one")));
    assertThat(readPacked(stored).get(BigInteger.ONE)).isEqualTo("one");
  }

  @SuppressWarnings("unchecked")
  private <K> Map<K, String> readPacked(byte[] stored) throws IOException {
    return (Map<K, String>)
        codec.readPacked(new DataInputDeserializer(stored), IllegalStateException::new);
  }

  private byte[] bytesOf(Object map) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(64);
    codec.write(map, out);
    return out.getCopyOfBuffer();
  }
}
