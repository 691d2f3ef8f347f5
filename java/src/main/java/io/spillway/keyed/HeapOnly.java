package io.spillway.keyed;

import io.spillway.bridge.NativeLibrary;
import io.spillway.config.Semantics;
import io.spillway.config.Settings;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets {@code hashmap} stand in where the native library cannot load, if the user has allowed it.
 */
@Internal
public final class HeapOnly {
  private static final Logger LOG = LoggerFactory.getLogger(HeapOnly.class);

  private HeapOnly() {}

  /** Refuses what {@code hashmap} would get wrong. */
  public static <K> AbstractKeyedStateBackend<K> build(
      Settings settings,
      HashMapStateBackend builtIn,
      StateBackend.KeyedStateBackendParameters<K> parameters,
      NativeLibrary.Unavailable reason)
      throws IOException {
    if (settings.semantics == Semantics.ROCKSDB) {
      throw new IOException(
          "Without its native library, Spillway cannot copy values. Set"
              + " state.backend.spillable.values to shared, or use rocksdb on this machine.",
          reason);
    } else if (parameters.getStateHandles().stream()
        .anyMatch(IncrementalKeyedStateHandle.class::isInstance)) {
      throw new IOException(
          "Without its native library, Spillway restores only canonical savepoints and hashmap's"
              + " checkpoints. Convert others with 'java -jar spillway.jar export'.",
          reason);
    }
    LOG.warn(
        "Spillway runs heap-only for {}, as state.backend.spillable.heap-only-fallback allows."
            + " Nothing spills, so large state will exhaust the heap. Its native library cannot"
            + " load: {}",
        parameters.getOperatorIdentifier(),
        reason.problem);
    return builtIn.createKeyedStateBackend(parameters);
  }
}
