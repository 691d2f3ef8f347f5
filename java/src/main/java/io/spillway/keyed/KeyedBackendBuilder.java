package io.spillway.keyed;

import io.spillway.checkpoint.Chain;
import io.spillway.checkpoint.Checkpoints;
import io.spillway.checkpoint.Freezer;
import io.spillway.checkpoint.LocalCopies;
import io.spillway.codec.KeyNames;
import io.spillway.config.Semantics;
import io.spillway.config.Settings;
import io.spillway.config.Transfers;
import io.spillway.metrics.TaskFacts;
import io.spillway.restore.Restore;
import io.spillway.state.StateRegistry;
import io.spillway.storage.Storage;
import io.spillway.timer.TimerQueues;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.StateChangelogOptions;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.BackendBuildingException;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle;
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
    refuseChangelog(parameters.getEnv());
    TaskResources resources = new TaskResources(settings, parameters);
    boolean complete = false;
    try {
      Storage storage = resources.storage;
      StateRegistry<K> states = new StateRegistry<>(storage, parameters.getTtlTimeProvider());
      TimerQueues timers = new TimerQueues(storage, parameters.getKeyGroupRange());
      Environment environment = parameters.getEnv();
      Transfers transfers =
          new Transfers(
              environment.getJobConfiguration(),
              environment.getTaskManagerInfo().getConfiguration());
      Restore<K> restore =
          new Restore<>(
              storage,
              states,
              timers,
              resources.space,
              transfers.downloadStreams,
              settings.isRandom(),
              parameters);
      Chain chain = run(restore, settings.incremental);
      Semantics semantics = restore.origin().choose(settings.semantics, resources.name);
      AbstractKeyedStateBackend<K> donor = donor(builtIn, parameters, restore.keySerializer());
      UUID id = backendId(parameters);
      Checkpoints<K> checkpoints =
          new Checkpoints<>(
              id,
              new Freezer<>(donor, storage, states, timers, semantics, settings),
              storage.epochs,
              transfers,
              settings.incremental ? chain : null,
              LocalCopies.of(environment));
      AbstractKeyedStateBackend<K> backend =
          SynchronizedBackend.isNeededBy(parameters.getOperatorIdentifier())
              ? new SynchronizedBackend<>(donor, resources, states, timers, checkpoints, semantics)
              : new SpillableKeyedStateBackend<>(
                  donor, resources, states, timers, checkpoints, semantics);
      storage.surveyor.start(
          parameters.getMetricGroup(),
          new KeyNames(id),
          new TaskFacts(environment, parameters.getManagedMemoryFraction()));
      resources.idleWork.start(environment);
      complete = true;
      return backend;
    } finally {
      if (!complete) {
        resources.close();
      }
    }
  }

  /**
   * It is the secret behind the names of keys in metrics, so a subtask keeps it until it is
   * rescaled.
   */
  private static UUID backendId(StateBackend.KeyedStateBackendParameters<?> parameters) {
    return parameters.getStateHandles().stream()
        .filter(
            handle ->
                handle instanceof IncrementalKeyedStateHandle
                    && handle.getKeyGroupRange().equals(parameters.getKeyGroupRange()))
        .map(handle -> ((IncrementalKeyedStateHandle) handle).getBackendIdentifier())
        .findFirst()
        .orElseGet(UUID::randomUUID);
  }

  private static void refuseChangelog(Environment environment) {
    ConfigOption<Boolean> option = StateChangelogOptions.ENABLE_STATE_CHANGE_LOG;
    if (environment
        .getJobConfiguration()
        .getOptional(option)
        .orElseGet(() -> environment.getTaskManagerInfo().getConfiguration().get(option))) {
      throw new IllegalConfigurationException(
          "Spillway does not run under Flink's changelog, which sees only explicit writes and would"
              + " lose changes made to the objects that state returns. Set "
              + option.key()
              + " to false, and "
              + CheckpointingOptions.INCREMENTAL_CHECKPOINTS.key()
              + " to true for small checkpoints.");
    }
  }

  private static Chain run(Restore<?> restore, boolean incremental)
      throws BackendBuildingException {
    try {
      return restore.run(incremental);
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
