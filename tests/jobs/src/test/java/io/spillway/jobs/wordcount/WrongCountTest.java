package io.spillway.jobs.wordcount;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.spillway.jobs.wordcount.Script.Phase;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.flink.api.common.state.ValueState;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The other tests rely on the job to notice a wrong count. These show that it does. */
@Tag("gate")
class WrongCountTest {
  private static final Script SCRIPT = new Script(200, 16, 2);
  private static final long LAST_UPDATE = SCRIPT.endOf(Phase.UPDATE) - 1;

  @Test
  void acceptsFaithfulState() {
    assertThatCode(() -> count(LAST_UPDATE, (old, written) -> written)).doesNotThrowAnyException();
  }

  @Test
  void noticesAnyOneLostWrite() {
    for (long position = 0; position < SCRIPT.endOf(Phase.SHRINK); position++) {
      if (position <= LAST_UPDATE || !SCRIPT.isKeptAt(position)) {
        assertNoticed(position, (old, written) -> old);
      }
    }
  }

  @Test
  void noticesAnyOneDoubledUpdate() {
    for (long position = 0; position <= LAST_UPDATE; position++) {
      assertNoticed(position, (old, written) -> 2 * written - (old == null ? 0 : old));
    }
  }

  private static void assertNoticed(long position, BiFunction<Integer, Integer, Integer> fault) {
    assertThatIllegalStateException()
        .as("fault at record %d", position)
        .isThrownBy(() -> count(position, fault))
        .withMessageContaining("Wrong count");
  }

  /** Runs the script; at one record, {@code fault} decides what a write leaves in the state. */
  private static void count(long faulty, BiFunction<Integer, Integer, Integer> fault)
      throws Exception {
    Map<String, Integer> counts = new HashMap<>();
    for (long next = 0; next < SCRIPT.length(); next++) {
      long position = next;
      String word = SCRIPT.wordAt(position);
      ValueState<Integer> state =
          new ValueState<>() {
            @Override
            public Integer value() {
              return counts.get(word);
            }

            @Override
            public void update(Integer written) {
              counts.put(word, position == faulty ? fault.apply(value(), written) : written);
            }

            @Override
            public void clear() {
              update(null);
            }
          };
      CheckingCounter.checkAndCount(SCRIPT, position, state);
    }
  }
}
