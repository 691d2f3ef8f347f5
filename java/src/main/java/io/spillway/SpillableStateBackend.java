package io.spillway;

import io.spillway.bridge.NativeLibrary;
import io.spillway.config.Settings;
import io.spillway.keyed.HeapOnly;
import io.spillway.keyed.KeyedBackendBuilder;
import io.spillway.keyed.StateV2Adaptor;
import io.spillway.keyed.StateV2Backend;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.hashmap.HashMapStateBackend;

/**
 * A state backend that keeps keyed state on the heap while it fits, spills it to managed memory and
 * local files under pressure, and loads it back afterwards.
 *
 * <p>Flink creates this object often, and on the JobManager too. So it only holds settings: native
 * code loads when a task asks for its keyed backend.
 *
 * @see SpillableOptions
 */
@PublicEvolving
public final class SpillableStateBackend implements ConfigurableStateBackend {
  private static final long serialVersionUID = 1L;

  /** The options that were set, as opposed to defaults. */
  private final Configuration options;

  /** Holds operator state, and the settings that Flink applies to every backend. */
  private final HashMapStateBackend builtIn;

  /** A backend with default options. */
  public SpillableStateBackend() {
    this(new Configuration(), new HashMapStateBackend());
  }

  private SpillableStateBackend(Configuration options, HashMapStateBackend builtIn) {
    this.options = options;
    this.builtIn = builtIn;
  }

  /** Returns a copy that takes from {@code config} the options which this one has not set. */
  @Override
  public SpillableStateBackend configure(ReadableConfig config, ClassLoader classLoader) {
    UnknownOptions.warnOnce(config);
    Configuration merged = SettingsReader.optionsIn(config);
    merged.addAll(options);
    RocksDbDirectories.warnOnce(config, SettingsReader.read(merged));
    return new SpillableStateBackend(merged, builtIn.configure(config, classLoader));
  }

  @Override
  public <K> CheckpointableKeyedStateBackend<K> createKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws Exception {
    Settings settings = SettingsReader.read(options);
    try {
      return KeyedBackendBuilder.build(settings, builtIn, parameters);
    } catch (NativeLibrary.Unavailable e) {
      if (!options.get(SpillableOptions.HEAP_ONLY_FALLBACK)) {
        throw e;
      }
      return HeapOnly.build(settings, builtIn, parameters, e);
    }
  }

  /** True from Flink 2.0 on, which has an adaptor for State V2. */
  @Override
  public boolean supportsAsyncKeyedStateBackend() {
    return StateBackend.class.getResource("v2/adaptor/AsyncKeyedStateBackendAdaptor.class") != null;
  }

  @Override
  public <K> AsyncKeyedStateBackend<K> createAsyncKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws Exception {
    CheckpointableKeyedStateBackend<K> backend = createKeyedStateBackend(parameters);
    // Flink 2.0 has other futures and another controller.
    return StateBackend.class.getResource(
                "/org/apache/flink/core/asyncprocessing/AsyncFutureImpl.class")
            != null
        ? StateV2Backend.over(backend, parameters)
        : StateV2Adaptor.over(backend);
  }

  @Override
  public OperatorStateBackend createOperatorStateBackend(OperatorStateBackendParameters parameters)
      throws Exception {
    return builtIn.createOperatorStateBackend(parameters);
  }

  @Override
  public boolean useManagedMemory() {
    return true;
  }

  @Override
  public boolean supportsNoClaimRestoreMode() {
    return true;
  }

  @Override
  public boolean supportsSavepointFormat(SavepointFormatType formatType) {
    return true;
  }

  @Override
  public String toString() {
    return "SpillableStateBackend" + options;
  }
}
