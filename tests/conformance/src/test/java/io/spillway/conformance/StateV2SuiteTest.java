package io.spillway.conformance;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.runtime.asyncprocessing.AsyncExecutionController;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.AbstractStateBackend;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStorage;
import org.apache.flink.runtime.state.ConfigurableStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.storage.JobManagerCheckpointStorage;
import org.apache.flink.runtime.state.v2.StateBackendTestV2Base;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameter;
import org.apache.flink.testutils.junit.extensions.parameterized.ParameterizedTestExtension;
import org.apache.flink.testutils.junit.extensions.parameterized.Parameters;
import org.junit.jupiter.api.extension.ExtendWith;

/** Flink's own tests for State V2, with spilling off, forced and random. */
@ExtendWith(ParameterizedTestExtension.class)
class StateV2SuiteTest extends StateBackendTestV2Base<AbstractStateBackend> {
  @Parameter public String mode;

  @Parameters(name = "mode={0}")
  static List<String> modes() {
    return List.of("never", "always", "random");
  }

  @Override
  protected ConfigurableStateBackend getStateBackend() throws Exception {
    return (ConfigurableStateBackend) Backends.load(Backends.spillway(Map.of("mode", mode)));
  }

  @Override
  protected CheckpointStorage getCheckpointStorage() {
    return new JobManagerCheckpointStorage();
  }

  /** A disposed backend leaves nothing behind that a restart would have to reset. */
  @Override
  protected void restoreJob() {}

  @Override
  protected <K> AsyncKeyedStateBackend<K> createAsyncKeyedBackend(
      int subtask,
      int parallelism,
      TypeSerializer<K> keys,
      KeyGroupRange range,
      Environment environment)
      throws Exception {
    return toldOfKeys(
        super.createAsyncKeyedBackend(subtask, parallelism, keys, range, environment));
  }

  @Override
  protected <K> AsyncKeyedStateBackend<K> restoreAsyncKeyedBackend(
      int subtask,
      int parallelism,
      TypeSerializer<K> keys,
      KeyGroupRange range,
      List<KeyedStateHandle> handles,
      Environment environment)
      throws Exception {
    return toldOfKeys(
        super.restoreAsyncKeyedBackend(subtask, parallelism, keys, range, handles, environment));
  }

  /**
   * An operator makes its backend the controller's listener, which is how the backend learns the
   * current key. The suite builds its controllers without one, so this adds it during setup.
   */
  @SuppressWarnings("unchecked")
  private static <K> AsyncKeyedStateBackend<K> toldOfKeys(AsyncKeyedStateBackend<K> backend)
      throws NoSuchFieldException {
    Field listener = AsyncExecutionController.class.getDeclaredField("switchContextListener");
    listener.setAccessible(true);
    InvocationHandler forward =
        (proxy, method, arguments) -> {
          if (method.getName().equals("setup")) {
            listener.set(arguments[0], backend);
          }
          try {
            return method.invoke(backend, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    Class<?> type = AsyncKeyedStateBackend.class;
    return (AsyncKeyedStateBackend<K>)
        Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, forward);
  }
}
