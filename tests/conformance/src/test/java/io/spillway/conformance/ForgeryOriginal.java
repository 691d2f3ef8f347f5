package io.spillway.conformance;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;

/**
 * Writes the checkpoint that {@link Forgery} changes: a chain with every kind of block. All its
 * types have a fixed length, since a serializer of strings allocates whatever its input asks for.
 */
final class ForgeryOriginal {
  static final Shape SHAPE = Shape.USUAL.withKeys(KeyType.LONG).withMaxParallelism(4);

  private static final ValueStateDescriptor<Long> VALUE =
      new ValueStateDescriptor<>("v", Types.LONG);
  private static final ListStateDescriptor<Long> LIST = new ListStateDescriptor<>("l", Types.LONG);
  private static final MapStateDescriptor<Long, Long> MAP =
      new MapStateDescriptor<>("m", Types.LONG, Types.LONG);
  private static final ValueStateDescriptor<byte[]> BYTES =
      new ValueStateDescriptor<>("b", BytePrimitiveArraySerializer.INSTANCE);
  private static final int KEYS = 8;
  private static final int LARGE_ELEMENTS = 800;

  private ForgeryOriginal() {}

  static IncrementalRemoteKeyedStateHandle write() throws Exception {
    Configuration config = Backends.incremental(Backends.spillway(Map.of("mode", "always")));
    SharedStateRegistry registry = new SharedStateRegistryImpl();
    try (Operator operator = new Operator(config, SHAPE)) {
      for (long key = 0; key < KEYS; key++) {
        // Two collections of each kind are large. The one that stays keeps the chain alive.
        for (long i = 0; i < (key < 2 ? LARGE_ELEMENTS << key : 3); i++) {
          operator.state(key, LIST).add(i);
          operator.state(key, MAP).put(i, i);
          if (i == 1) {
            // From here on they are used in the store, and split as they grow.
            operator.select(key).pause();
            operator.select(key).pause();
          }
        }
        operator.state(key, VALUE).update(key);
        operator.select(key).timers("t", Namespaces.NONE).add(timer(key));
      }
      // A restore does not read these values, some of which are compressed with a dictionary.
      for (long key = 0; key < 1500; key++) {
        operator
            .state(key, BYTES)
            .update(
                ("a value that is much like the others: " + key).getBytes(StandardCharsets.UTF_8));
      }
      registry.registerAll(operator.checkpoint().write(), 1);
      operator.confirm(1);
      for (long key = 0; key < KEYS; key += 2) {
        operator.state(key, VALUE).clear();
        operator.state(key + 1, MAP).put(-1L, key);
        operator.select(key).timers("t", Namespaces.NONE).remove(timer(key));
      }
      // Last, so that their parts are still there at the barrier.
      operator.state(0L, LIST).clear();
      operator.state(0L, MAP).clear();
      List<KeyedStateHandle> handles = operator.checkpoint().write();
      registry.registerAll(handles, 2);
      return (IncrementalRemoteKeyedStateHandle) handles.get(0);
    }
  }

  private static TimerHeapInternalTimer<Object, Object> timer(long key) {
    return new TimerHeapInternalTimer<>(key, key, VoidNamespace.INSTANCE);
  }
}
