package io.spillway.tier;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.codec.KeyCodec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;

class ContractChecksTest {
  private final List<String> warnings = new ArrayList<>();
  private final ContractChecks checks = new ContractChecks("orders", warnings::add);

  private <K> void spill(K key, TypeSerializer<K> serializer) throws IOException {
    KeyCodec<K, VoidNamespace> codec = new KeyCodec<>(serializer, VoidNamespaceSerializer.INSTANCE);
    DataOutputSerializer out = new DataOutputSerializer(16);
    codec.write(key, VoidNamespace.INSTANCE, out);
    checks.keySpills(key, VoidNamespace.INSTANCE, out.getCopyOfBuffer(), codec);
  }

  @Test
  void keysThatDoNotEqualTheirCopiesAreReportedOnce() throws IOException {
    for (int i = 0; i < 10_000; i++) {
      spill(new byte[] {1}, BytePrimitiveArraySerializer.INSTANCE);
    }
    assertThat(warnings).singleElement().asString().contains("'orders'", "byte[]", "Derive equals");
  }

  @Test
  void oneObjectUnderManyKeysIsReportedOnce() {
    List<String> reused = new ArrayList<>();
    IntStream.range(0, 10_000).forEach(key -> checks.valueWritten(key, reused));
    assertThat(warnings).singleElement().asString().contains("'orders'", "ArrayList", "copied");
  }

  @Test
  void aJobThatKeepsTheRulesHearsNothing() throws IOException {
    List<String> own = new ArrayList<>();
    for (int i = 0; i < 10_000; i++) {
      own = i % 3 == 0 ? new ArrayList<>() : own;
      checks.valueWritten(i / 3, own);
      spill("key " + i, StringSerializer.INSTANCE);
    }
    assertThat(warnings).isEmpty();
  }
}
