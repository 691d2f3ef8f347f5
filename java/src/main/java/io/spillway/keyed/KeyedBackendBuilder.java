package io.spillway.keyed;

import io.spillway.checkpoint.CanonicalRestore;
import io.spillway.config.Settings;
import io.spillway.metrics.TierGauges;
import io.spillway.state.StateRegistry;
import io.spillway.tier.Tiers;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;
import org.apache.flink.util.StateMigrationException;

/** Makes a task's keyed backend, and restores it. */
@Internal
public final class KeyedBackendBuilder {
  private KeyedBackendBuilder() {}

  /** Leaves nothing behind if it fails, since Flink may then try another snapshot. */
  public static <K> AbstractKeyedStateBackend<K> build(
      Settings settings,
      HashMapStateBackend builtIn,
      StateBackend.KeyedStateBackendParameters<K> parameters)
      throws Exception {
    TaskResources resources = new TaskResources(settings, parameters);
    boolean complete = false;
    try {
      Tiers tiers = resources.tiers;
      StateRegistry<K> states =
          new StateRegistry<>(tiers, settings.copiesValues, parameters.getTtlTimeProvider());
      TimerQueues timers =
          new TimerQueues(tiers, parameters.getKeyGroupRange(), parameters.getNumberOfKeyGroups());
      TypeSerializer<K> keys = restore(new CanonicalRestore<>(tiers, states, timers, parameters));
      AbstractKeyedStateBackend<K> backend =
          new SpillableKeyedStateBackend<>(
              donor(builtIn, parameters, keys), resources, states, timers);
      TierGauges.register(parameters.getMetricGroup(), tiers);
      resources.idleWork.start(parameters.getEnv());
      complete = true;
      return backend;
    } finally {
      if (!complete) {
        resources.close();
      }
    }
  }

  private static <K> TypeSerializer<K> restore(CanonicalRestore<K> restore)
      throws BackendBuildingException {
    try {
      return restore.run();
    } catch (IOException | StateMigrationException | RuntimeException e) {
      throw new BackendBuildingException("Spillway could not restore keyed state: " + e, e);
    }
  }

  /**
   * An empty backend whose base fields are copied. The base class's other constructors differ from
   * one Flink version to the next.
   */
  private static <K> AbstractKeyedStateBackend<K> donor(
      HashMapStateBackend builtIn,
      StateBackend.KeyedStateBackendParameters<K> parameters,
      TypeSerializer<K> keys)
      throws IOException {
    return builtIn.createKeyedStateBackend(
        new KeyedStateBackendParametersImpl<>(
            parameters.getEnv(),
            parameters.getJobID(),
            parameters.getOperatorIdentifier(),
            keys,
            parameters.getNumberOfKeyGroups(),
            parameters.getKeyGroupRange(),
            parameters.getKvStateRegistry(),
            parameters.getTtlTimeProvider(),
            parameters.getMetricGroup(),
            List.of(),
            parameters.getCancelStreamRegistry()));
  }
}
