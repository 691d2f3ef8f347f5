package io.spillway.table;

import io.spillway.SpillableOptions;
import io.spillway.SpillableStateBackend;
import io.spillway.storage.Storage;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.util.IOUtils;

/** A keyed backend without a task, whose tiers a test can look into. */
final class BareBackend {
  final CheckpointableKeyedStateBackend<String> backend;
  final Storage storage;
  private final MockEnvironment environment = MockEnvironment.builder().build();

  BareBackend(SpillableOptions.Mode mode, int keyGroups) throws Exception {
    this(mode, keyGroups, Map.of());
  }

  BareBackend(SpillableOptions.Mode mode, int keyGroups, Map<String, String> settings)
      throws Exception {
    Configuration config = Configuration.fromMap(settings);
    config.set(SpillableOptions.MODE, mode);
    backend =
        new SpillableStateBackend()
            .configure(config, getClass().getClassLoader())
            .createKeyedStateBackend(
                new KeyedStateBackendParametersImpl<>(
                    environment,
                    environment.getJobID(),
                    "bare",
                    StringSerializer.INSTANCE,
                    keyGroups,
                    KeyGroupRange.of(0, keyGroups - 1),
                    environment.getTaskKvStateRegistry(),
                    TtlTimeProvider.DEFAULT,
                    new UnregisteredMetricsGroup(),
                    List.of(),
                    new CloseableRegistry()));
    storage = (Storage) field(field(backend, "resources"), "storage");
  }

  /** Leaves nothing cached. */
  void endRecord() {
    storage.tables.flush(true);
  }

  static Object field(Object owner, String name) throws Exception {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  <S extends State> S state(StateDescriptor<S, ?> descriptor) throws Exception {
    return backend.getPartitionedState(
        VoidNamespace.INSTANCE, VoidNamespaceSerializer.INSTANCE, descriptor);
  }

  void close() throws Exception {
    IOUtils.closeAll(backend, backend::dispose, environment);
  }
}
