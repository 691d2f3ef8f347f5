package io.spillway.jobs.python;

import io.spillway.jobs.harness.Fork;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** PyFlink's state service uses the backend from its own thread, beside the task's. */
class PyFlinkTest {
  @ParameterizedTest
  @ValueSource(strings = {"auto", "random"})
  void aJobWithStateAndTimersCountsExactly(String mode, @TempDir Path work) throws Exception {
    Path script = Path.of(PyFlinkTest.class.getResource("count_with_timers.py").toURI());
    ProcessBuilder job =
        new ProcessBuilder(
            Fork.property("pyflink.python"),
            script.toString(),
            Fork.property("spillway.jar"),
            mode,
            work.toString());
    job.environment().keySet().removeIf(name -> name.matches("(FLINK|HADOOP)_.*"));
    job.environment().put("JAVA_HOME", System.getProperty("java.home"));
    job.environment().put("JVM_ARGS", "-Xmx768m");
    job.environment().put("FLINK_LOG_DIR", work.toString());
    Fork.run(job).assertExactCounts();
  }
}
