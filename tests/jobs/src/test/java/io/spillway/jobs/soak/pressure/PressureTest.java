package io.spillway.jobs.soak.pressure;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs each scenario in a JVM of its own, which ends at the first OutOfMemoryError. At the small
 * sizes, only the burst runs on every collector.
 */
class PressureTest {
  private static final int HEAP_MEGABYTES = Sizes.of("heap", 128, 512);
  private static final Duration LIMIT = Duration.ofMinutes(Sizes.of("minutes", 5, 30));

  /** The home of a JDK whose ZGC is generational. */
  private static final String NEW_JDK = System.getProperty("scale.jdk");

  /** Takes the spill files and the checkpoints in place of the build's directory. */
  private static final String DIRECTORY = System.getProperty("scale.dir");

  private static final String GENERATIONAL_ZGC = "generational ZGC";

  private static final String BESIDES_G1 =
      "Parallel,Serial,ZGC,Shenandoah" + (NEW_JDK == null ? "" : "," + GENERATIONAL_ZGC);

  static Stream<String> collectors() {
    return chosenOr(Sizes.FULL ? "G1," + BESIDES_G1 : "G1");
  }

  /** The small burst on G1 is a test of its own. */
  static Stream<String> collectorsOfTheBurst() {
    return Sizes.FULL ? collectors() : chosenOr(BESIDES_G1);
  }

  private static Stream<String> chosenOr(String usual) {
    return Stream.of(System.getProperty("scale.collectors", usual).split(","));
  }

  @Test
  @Tag("gate")
  void burstOnG1() throws Exception {
    run(Burst.class, "G1");
  }

  @ParameterizedTest
  @MethodSource("collectorsOfTheBurst")
  void burstWithAStalledUploadAndGreedyUserCode(String collector) throws Exception {
    run(Burst.class, collector);
  }

  @ParameterizedTest
  @MethodSource("collectors")
  void valuesOfAllSizes(String collector) throws Exception {
    run(Shapes.AllSizes.class, collector);
  }

  /** Only G1 leaves large objects where they are. */
  @Test
  void elementsOfAllSizes() throws Exception {
    run(Shapes.ElementsOfAllSizes.class, "G1");
  }

  @ParameterizedTest
  @MethodSource("collectors")
  void manySlotsAndOperators(String collector) throws Exception {
    run(Shapes.ManyOperators.class, collector);
  }

  @ParameterizedTest
  @MethodSource("collectors")
  void slowGrowthThenGrowthInPlace(String collector) throws Exception {
    run(Shapes.SlowThenInPlace.class, collector);
  }

  @Test
  void jobsWithTheirOwnJarsShareTheHeapAndTheBusyOneWins() throws Exception {
    run(Shapes.TwoJobs.class, "G1");
  }

  private static void run(Class<?> scenario, String collector) throws Exception {
    List<String> flags = new ArrayList<>();
    flags.add("-XX:+Use" + (collector.endsWith("ZGC") ? "Z" : collector) + "GC");
    flags.add("-Dlabel=" + collector);
    flags.add("-Dheap.megabytes=" + HEAP_MEGABYTES);
    flags.add("-Dspillway.jar=" + Fork.property("spillway.jar"));
    if (DIRECTORY != null) {
      flags.add("-Djava.io.tmpdir=" + DIRECTORY);
    }
    System.getProperties().stringPropertyNames().stream()
        .filter(name -> name.startsWith("scale."))
        .forEach(name -> flags.add("-D" + name + "=" + System.getProperty(name)));
    String jdk = collector.equals(GENERATIONAL_ZGC) ? NEW_JDK : System.getProperty("java.home");

    Fork job = Fork.java(LIMIT, jdk, flags, HEAP_MEGABYTES, scenario);

    assertThat(job.assertSuccess().output).contains("Spilling began for", Sizes.RESULT);
  }
}
