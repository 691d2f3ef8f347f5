package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;
import org.junit.jupiter.api.Test;

/** Reaches every native method, for the sake of the JVM's checks that {@code checkJni} turns on. */
class NativeCallsTest {
  private static final String NATIVE = "io.spillway.bridge.Native";
  private static final int MAX_ROUNDS = 50;

  private long nowMs;

  @Test
  void everyNativeMethodIsCalled() throws Exception {
    try (SinkSubtask sink = new SinkSubtask(settings -> settings.maxRecords(2))) {
      sink.write(0, 2);
      sink.flush();
    }
    Setup setup = Setup.shared().filter(each -> each.mode.equals("random")).findAny().orElseThrow();
    Configuration config = setup.incrementalConfig();
    config.setString(Backends.PREFIX + "heap-status.check-interval", "20 ms");
    restoreWithAClearedLargeMap();
    shortenALargeList();
    Shape shape =
        Shape.USUAL
            .withKeys(KeyType.TRAPPED)
            .withMaxParallelism(2)
            .withManagedBytes(64 << 10)
            .withClock(() -> nowMs);
    try (Twins twins = new Twins(setup, config, shape, TrappedRun.scripts(true)).withKeys(3)) {
      // What moves when is up to chance, so one round may miss a method.
      for (int round = 0; round < MAX_ROUNDS && !uncalled().isEmpty(); round++) {
        useEverything(twins, config);
        twins.tested().idleUntil(() -> twins.tested().gauge("largestKeyBytes") > 0);
      }
    }
    assertThat(uncalled()).isEmpty();
  }

  private static void restoreWithAClearedLargeMap() throws Exception {
    var maps = new MapStateDescriptor<>("maps", Types.INT, Types.STRING);
    Configuration config = Backends.incremental(Backends.spillway(Map.of()));
    SharedStateRegistry registry = new SharedStateRegistryImpl();
    try (Operator operator = new Operator(config, Shape.USUAL)) {
      for (int i = 0; i < 8000; i++) {
        operator.state("key " + i % 2, maps).put(i, "x".repeat(1000));
      }
      registry.registerAll(operator.checkpoint().write(), 1);
      operator.confirm(1);
      operator.state("key 0", maps).clear();
      List<KeyedStateHandle> handles = operator.checkpoint().write();
      registry.registerAll(handles, 2);
      try (Operator restored = new Operator(config, Shape.USUAL, 1, handles)) {
        assertThat(restored.state("key 0", maps).isEmpty()).isTrue();
        assertThat(restored.state("key 1", maps).keys()).hasSize(4000);
      }
    }
  }

  private static void shortenALargeList() throws Exception {
    var lists = new ListStateDescriptor<>("lists", Types.STRING);
    try (Operator operator = Operator.spillingAtOnce()) {
      for (int i = 0; i < 20_000; i++) {
        operator.state("key", lists).add(i + "x".repeat(1000));
      }
      Iterator<String> elements = operator.state("key", lists).get().iterator();
      elements.next();
      elements.remove();
      operator.checkpoint().write();
      assertThat(operator.state("key", lists).get().iterator().next()).startsWith("1x");
    }
  }

  private void useEverything(Twins twins, Configuration config) throws Exception {
    twins.run(40);
    twins.restart(twins.tested().savepoint(SavepointFormatType.NATIVE), config, 1);
    nowMs += 1500;
    twins.run(20);
    twins.tested().checkpoint().write();
    twins.tested().confirm(1);
    PendingSnapshot incremental = twins.tested().checkpoint();
    PendingSnapshot canonical = twins.tested().savepoint(SavepointFormatType.CANONICAL);
    twins.run(20);
    incremental.write();
    canonical.write();
    twins.restart(twins.tested().savepoint(SavepointFormatType.CANONICAL), config, 1);
    twins.scan();
    ((AbstractKeyedStateBackend<?>) twins.tested().subtasks.get(0).backend)
        .numKeyValueStateEntries();
    twins.tested().subtasks.get(0).pause();
    twins.assertSameContents();
    System.gc();
  }

  private static Set<String> uncalled() {
    try {
      String compiled =
          (String)
              ManagementFactory.getPlatformMBeanServer()
                  .invoke(
                      new ObjectName("com.sun.management:type=DiagnosticCommand"),
                      "compilerCodelist",
                      null,
                      null);
      return Stream.of(Class.forName(NATIVE).getDeclaredMethods())
          .filter(method -> Modifier.isNative(method.getModifiers()))
          .map(Method::getName)
          .filter(name -> !compiled.contains(NATIVE + "." + name + "("))
          .collect(Collectors.toSet());
    } catch (Exception e) {
      throw new AssertionError("The JVM does not list its compiled methods", e);
    }
  }
}
