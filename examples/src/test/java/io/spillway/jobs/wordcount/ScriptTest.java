package io.spillway.jobs.wordcount;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.wordcount.Script.Phase;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 64, 997, 2310})
  void answersAreThoseOfPlainCounting(int words) {
    Script script = new Script(words, 40, 2);
    Map<String, Integer> counts = new HashMap<>();
    for (long position = 0; position < script.length(); position++) {
      String word = script.wordAt(position);
      assertThat(word).hasSize(40);
      assertThat(script.countBefore(position)).isEqualTo(counts.get(word));
      if (position < script.endOf(Phase.UPDATE)) {
        assertThat(script.occurrencesAt(position)).isPositive();
        counts.merge(word, script.occurrencesAt(position), Integer::sum);
      } else if (position < script.endOf(Phase.SHRINK) && !script.isKeptAt(position)) {
        counts.remove(word);
      }
      if (position + 1 == script.endOf(Phase.GROW)) {
        assertThat(counts).hasSize(words);
      }
    }
    assertThat(counts).hasSize(script.keptWords());
  }
}
