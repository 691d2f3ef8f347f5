package io.spillway.jmh;

import static java.util.stream.Collectors.toMap;

import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One operation on one contender. Each pair has its own JVM, so every call site sees one type. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(
    value = 1,
    // Without the touch, a short run would time the page faults of a new heap.
    jvmArgs = {"-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "-XX:+ExitOnOutOfMemoryError"})
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and then calls open().
public class StateBenchmark {
  /** A system property with this prefix is a Flink setting. */
  static final String SETTING_PREFIX = "flink.";

  static final String DEFAULT_ENTRIES = "200000";
  static final String DEFAULT_MANAGED_MB = "512";

  @Param("value.get")
  public String operation;

  @Param public Contender contender;

  @Param(DEFAULT_ENTRIES)
  public int entries;

  @Param(DEFAULT_MANAGED_MB)
  public int managedMb;

  private Subtask task;
  private Driver<?> driver;

  @Setup(Level.Trial)
  public void open() throws Exception {
    task = new Subtask(contender, managedMb, flinkSettings());
    driver = new Driver<>(Operations.named(operation), task, entries);
  }

  @Benchmark
  @OperationsPerInvocation(Driver.BATCH)
  public long batch() throws Exception {
    return driver.runBatch();
  }

  /** A batch is long enough that reading the clock around it costs nothing to speak of. */
  @TearDown(Level.Invocation)
  public void finishBatch() throws Exception {
    driver.finishBatch();
  }

  @TearDown(Level.Iteration)
  public void verifyPlacement() {
    task.verifyPlacement();
  }

  @TearDown(Level.Trial)
  public void close() throws Exception {
    task.close();
  }

  private static Map<String, String> flinkSettings() {
    return System.getProperties().stringPropertyNames().stream()
        .filter(name -> name.startsWith(SETTING_PREFIX))
        .collect(toMap(name -> name.substring(SETTING_PREFIX.length()), System::getProperty));
  }
}
