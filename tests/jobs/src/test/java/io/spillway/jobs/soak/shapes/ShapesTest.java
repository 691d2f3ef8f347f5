package io.spillway.jobs.soak.shapes;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs each shape in a JVM of its own, which ends at the first OutOfMemoryError. Speeds are
 * printed, at the full sizes beside a peer's.
 */
class ShapesTest {
  private static final Duration LIMIT = Duration.ofMinutes(Sizes.of("minutes", 5, 30));
  private static final String OWN_JDK = System.getProperty("java.home");

  /** The draws on which RocksDB has been faster. They are always run. */
  private static final long[] HARDEST_SEEDS = {20, 30, 124, 160, 170};

  static LongStream seeds() {
    long first = Sizes.of("firstDraw", 0, 0);
    return LongStream.concat(
            LongStream.range(first, first + Sizes.of("draws", 3, 200)),
            LongStream.of(HARDEST_SEEDS))
        .distinct();
  }

  @ParameterizedTest
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {"GROWING_VALUES", "REWRITTEN_VALUES"})
  void caseEndsWithExactResults(Cases shape) throws Exception {
    Map<String, Long> own = run(OWN_JDK, shape.heapMegabytes, Backend.SPILLWAY, "-Dcase=" + shape);
    String peer = "";
    if (Sizes.FULL && shape.name().contains("STATES")) {
      peer =
          ", RocksDB "
              + run(OWN_JDK, shape.heapMegabytes, Backend.ROCKSDB, "-Dcase=" + shape).get("rate");
    } else if (Sizes.FULL && shape.compareTo(Cases.SKEWED_DISTINCT_COUNTS) >= 0) {
      peer = ", hashmap " + run(OWN_JDK, 1024, Backend.HASHMAP, "-Dcase=" + shape).get("rate");
    }
    System.out.println(Sizes.RESULT + shape + ": " + own + peer);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void drawStaysInTheHeap(long seed) throws Exception {
    Draw draw = new Draw(seed);
    String[] flags = {
      "-Ddraw=" + seed,
      "-Dseconds=" + Sizes.of("seconds", 6, 12),
      "-XX:+Use" + draw.collector + "GC"
    };
    Map<String, Long> own = run(OWN_JDK, Draw.HEAP_MEGABYTES, Backend.SPILLWAY, flags);
    String peer = "";
    if (Sizes.FULL
        && (seed % 10 == 0
            || LongStream.of(HARDEST_SEEDS).anyMatch(hard -> hard == seed)
            || own.get("slowest") * 10 < own.get("first"))) {
      long rate = run(OWN_JDK, Draw.HEAP_MEGABYTES, Backend.ROCKSDB, flags).get("rate");
      peer = ", RocksDB " + rate + (own.get("slowest") < rate ? " MISSED" : "");
    }
    System.out.println(Sizes.RESULT + "draw " + seed + ", " + draw + ": " + own + peer);
  }

  @Test
  @Tag("long")
  void onCmsOtherLiveDataIsSeen() throws Exception {
    assertThat(
            run(
                    Fork.property("scale.oldJdk"),
                    512,
                    Backend.SPILLWAY,
                    "-XX:+UseConcMarkSweepGC",
                    "-Dballast=270",
                    "-Dcase=" + Cases.GROWING_VALUES)
                .get("spilledMb"))
        .isGreaterThan(400);
  }

  @Test
  @Tag("long")
  void onGenerationalShenandoahYoungCyclesDoNotCutTheBudget() throws Exception {
    Map<String, Long> figures =
        run(
            Fork.property("scale.jdk"),
            768,
            Backend.SPILLWAY,
            "-XX:+UseShenandoahGC",
            "-XX:ShenandoahGCMode=generational",
            "-Dcase=" + Cases.REWRITTEN_VALUES);
    assertThat(figures.get("budgetMb")).isGreaterThan(260);
    assertThat(figures.get("spilledMb")).isZero();
  }

  private static Map<String, Long> run(
      String jdk, int heapMegabytes, Backend backend, String... ownFlags) throws Exception {
    List<String> flags = new ArrayList<>(List.of(ownFlags));
    // As Flink's own scripts have it.
    flags.add("--add-opens=java.base/java.util=ALL-UNNAMED");
    flags.add("-Dbackend=" + backend);
    flags.add("-Dscale.full=" + Sizes.FULL);
    Fork job = Fork.java(LIMIT, jdk, flags, heapMegabytes, ShapeRun.class).assertSuccess();
    assertThat(job.output).doesNotContain("spilling cannot relieve");
    Map<String, Long> figures = new LinkedHashMap<>();
    Pattern.compile("(\\w+)=(\\d+)")
        .matcher(job.linesWith(Sizes.RESULT).get(0))
        .results()
        .forEach(figure -> figures.put(figure.group(1), Long.valueOf(figure.group(2))));
    return figures;
  }
}
