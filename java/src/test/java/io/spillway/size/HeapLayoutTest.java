package io.spillway.size;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** JOL does not see what a collector wastes on a large array, so this fills a heap with them. */
class HeapLayoutTest {
  @ParameterizedTest(name = "{0}, arrays of {1} and {2} bytes")
  @CsvSource({
    "G1, 100000, 600000",
    "Shenandoah, 10000, 300000",
    "Z, 100000, 600000",
    "Serial, 100000, 600000"
  })
  void arraysTakeWhatIsEstimated(String collector, String small, String large) throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-XX:+Use" + collector + "GC",
                "-cp",
                locationOf(HeapLayout.class) + ":" + locationOf(Probe.class),
                Probe.class.getName(),
                small,
                large)
            .redirectErrorStream(true)
            .start();
    String output = new String(jvm.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assumeFalse(output.contains("not supported"), "This JDK lacks the collector");
    assertThat(jvm.waitFor()).as(output).isZero();
    assertThat(output.lines().filter(line -> line.startsWith("bytes ")))
        .hasSize(2)
        .allSatisfy(
            line ->
                assertThat(Long.parseLong(line.split(" ")[1]))
                    .isCloseTo(Long.parseLong(line.split(" ")[2]), withinPercentage(12)));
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
