package org.apache.flink.runtime.state.ttl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.Executable;

/**
 * Flink's tests for TTL, without the cases that they would skip. An override without an annotation
 * takes a test out of the suite. The overridden methods are visible only in this package.
 */
public abstract class ApplicableTtlTests extends TtlStateTestBase {
  /**
   * This and the next test are of hashmap's incremental visitor, and expect each state access to
   * clean a fixed number of entries. Spillway offers no visitor and sweeps at its own pace.
   */
  @Override
  void testIncrementalCleanup() {}

  @Override
  void testIncrementalCleanupWholeState() {}

  @Override
  void testValueSetNull() {}

  @TestFactory
  Stream<DynamicTest> testValueSetNullOnValueState() {
    return onEach(TtlValueStateTestContext.class, super::testValueSetNull);
  }

  @Override
  void testMergeNamespaces() {}

  @TestFactory
  Stream<DynamicTest> testMergeNamespacesOnMergingStates() {
    return onEach(TtlMergingStateTestContext.class, super::testMergeNamespaces);
  }

  private Stream<DynamicTest> onEach(Class<?> kind, Executable test) {
    List<TtlStateTestContextBase<?, ?, ?>> contexts =
        testContexts().stream().filter(kind::isInstance).collect(Collectors.toList());
    assertThat(contexts).as("contexts that are a %s", kind.getSimpleName()).isNotEmpty();
    return contexts.stream().map(each -> dynamicTest(each.toString(), () -> run(each, test)));
  }

  /** JUnit sets up once for a whole factory, but each case needs a fresh clock and backend. */
  private void run(TtlStateTestContextBase<?, ?, ?> context, Executable test) throws Throwable {
    tearDown();
    setup();
    ctx = context;
    test.execute();
  }
}
