package io.spillway.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A file with right checksums and wrong contents is restored, or is refused by name. */
class ForgeryTest {
  private static final int FORGERIES = 300;

  @ParameterizedTest(name = "format {0}")
  @CsvSource({"1, 0 1 2 3 128", "2, 1 2 4 33 64 96"})
  void randomEdits(int format, String blockKinds) throws Exception {
    Forgery forgery = new Forgery(format);
    assertThat(forgery.blockKinds()).map(String::valueOf).contains(blockKinds.split(" "));
    assertThat(forgery.restore(new byte[0])).isNull();

    long seed = Long.getLong("seed", 1);
    SplittableRandom random = new SplittableRandom(seed);
    List<String> outcomes = new ArrayList<>();
    for (int i = 0; i < FORGERIES; i++) {
      byte[] edits = new byte[random.nextInt(1, 3) * Forgery.EDIT_BYTES + random.nextInt(2)];
      random.nextBytes(edits);
      try {
        outcomes.add(Objects.requireNonNullElse(forgery.restore(edits), "restored"));
      } catch (Exception | Error e) {
        throw new AssertionError("Seed " + seed + ", edits " + Arrays.toString(edits), e);
      }
    }
    assertThat(String.join("\n", outcomes))
        .contains("restored", "makes no sense", "longer than its place", "compressed block");
  }
}
