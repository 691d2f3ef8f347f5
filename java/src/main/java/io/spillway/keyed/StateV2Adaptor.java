package io.spillway.keyed;

import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.state.v2.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.v2.StateDescriptorUtils;
import org.apache.flink.runtime.state.v2.adaptor.AsyncKeyedStateBackendAdaptor;
import org.apache.flink.runtime.state.v2.internal.InternalKeyedState;

/**
 * Serves State V2 through Flink's adaptor for synchronous backends, and mends its two gaps: it
 * never disposes of the backend, and it drops a descriptor's TTL. This class cannot load on Flink
 * 1.20.
 */
@Internal
public final class StateV2Adaptor<K> extends AsyncKeyedStateBackendAdaptor<K> {
  private StateV2Adaptor(CheckpointableKeyedStateBackend<K> backend) {
    super(backend);
  }

  /** Returns the interface, so that verifying a caller does not load this class. */
  public static <K> AsyncKeyedStateBackend<K> over(CheckpointableKeyedStateBackend<K> backend) {
    return new StateV2Adaptor<>(backend);
  }

  @Override
  @SuppressWarnings({"rawtypes", "TypeParameterUnusedInFormals"}) // Flink's signature has both.
  public <N, S extends InternalKeyedState, V> S createStateInternal(
      N namespace, TypeSerializer<N> namespaces, StateDescriptor<V> descriptor) throws Exception {
    if (descriptor.getTtlConfig().isEnabled()) {
      // The base class then finds the state by its name, with the TTL in place.
      org.apache.flink.api.common.state.StateDescriptor<?, ?> withTtl =
          StateDescriptorUtils.transformFromV2ToV1(descriptor);
      withTtl.enableTimeToLive(descriptor.getTtlConfig());
      getKeyedStateBackend().getOrCreateKeyedState(namespaces, withTtl);
    }
    return super.createStateInternal(namespace, namespaces, descriptor);
  }

  @Override
  public void close() throws IOException {
    getKeyedStateBackend().close();
  }

  @Override
  public void dispose() {
    getKeyedStateBackend().dispose();
  }
}
