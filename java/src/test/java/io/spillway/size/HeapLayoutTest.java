package io.spillway.size;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** JOL does not see what a collector wastes on a large array, so this fills a heap with them. */
class HeapLayoutTest {
  private static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  static List<Arguments> collectors() throws Exception {
    List<Arguments> collectors = new ArrayList<>();
    collectors.add(Arguments.of("G1", "100000", "600000"));
    collectors.add(Arguments.of("Z", "100000", "600000"));
    collectors.add(Arguments.of("Serial", "100000", "600000"));
    if (hasShenandoah()) {
      collectors.add(Arguments.of("Shenandoah", "10000", "300000"));
    }
    return collectors;
  }

  /** Oracle builds its JDKs without it. */
  private static boolean hasShenandoah() throws Exception {
    Process jvm =
        new ProcessBuilder(JAVA, "-Xmx32m", "-XX:+UseShenandoahGC", "-version")
            .redirectErrorStream(true)
            .start();
    return !outputOf(jvm).contains("not supported");
  }

  @ParameterizedTest(name = "{0}, arrays of {1} and {2} bytes")
  @MethodSource("collectors")
  void arraysTakeWhatIsEstimated(String collector, String small, String large) throws Exception {
    Process jvm =
        new ProcessBuilder(
                JAVA,
                "-Xmx128m",
                "-XX:+Use" + collector + "GC",
                "-cp",
                locationOf(HeapLayout.class) + ":" + locationOf(Probe.class),
                Probe.class.getName(),
                small,
                large)
            .redirectErrorStream(true)
            .start();
    String output = outputOf(jvm);
    assertThat(jvm.waitFor()).as(output).isZero();
    assertThat(output.lines().filter(line -> line.startsWith("bytes ")))
        .hasSize(2)
        .allSatisfy(
            line ->
                assertThat(Long.parseLong(line.split(" ")[1]))
                    .isCloseTo(Long.parseLong(line.split(" ")[2]), withinPercentage(12)));
  }

  private static String outputOf(Process jvm) throws Exception {
    return new String(jvm.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
  }

  private static Path locationOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  /** For each given length, prints the estimate for as many arrays as fit, and the heap's size. */
  static final class Probe {
    public static void main(String[] lengths) {
      for (String text : lengths) {
        int length = Integer.parseInt(text);
        long bytesEach = HeapLayout.arrayBytes(byte.class, length);
        System.out.printf(
            "bytes %s %s%n", bytesEach * countThatFits(length), Runtime.getRuntime().maxMemory());
      }
    }

    private static int countThatFits(int length) {
      List<byte[]> arrays = new ArrayList<>();
      try {
        while (true) {
          arrays.add(new byte[length]);
        }
      } catch (OutOfMemoryError full) {
        return arrays.size();
      }
    }
  }
}
