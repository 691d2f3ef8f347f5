package io.spillway.benchmark.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.spillway.benchmark.WholeSuite;
import io.spillway.jobs.harness.Arguments;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gate")
class SelectionTest {
  private final Suite suite = new WholeSuite();

  @Test
  void itIsShortUnlessScenariosAreNamedOrTheSuiteHasNoShortOne() {
    assertThat(Selection.of(suite, parse())).isEqualTo(Selection.SHORT);
    assertThat(Selection.of(suite, parse("--selection=full"))).isEqualTo(Selection.FULL);
    assertThat(Selection.of(suite, parse("--scenarios=q4"))).isEqualTo(Selection.FULL);
    assertThat(Selection.of(suite, parse("--scenarios=q4", "--selection=short")))
        .isEqualTo(Selection.SHORT);
    assertThat(Selection.of(Examples.SUITE, parse())).isEqualTo(Selection.FULL);
  }

  @Test
  void oneThatTheSuiteLacksIsRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Selection.of(suite, parse("--selection=long")));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Selection.of(Examples.SUITE, parse("--selection=short")));
  }

  @Test
  void theCommandLineGoesOverItsOptions() {
    Arguments arguments = parse(Selection.SHORT.under("--rounds=3"));
    assertThat(arguments.positive("rounds")).hasValue(3);
    assertThat(arguments.positive("timed-seconds")).hasValue(10);
  }

  @Test
  void theShortOneIsPartOfTheFullOne() {
    assertThat(Selection.FULL.scenarios(suite))
        .map(scenario -> scenario.name)
        .doesNotHaveDuplicates()
        .doesNotContain("disk")
        .containsAll(suite.shortSelection().keySet());
    assertThat(Selection.SHORT.scenarios(suite))
        .hasSize(suite.shortSelection().size())
        .allSatisfy(
            scenario ->
                assertThat(Selection.SHORT.contenders(suite, scenario))
                    .isSubsetOf(scenario.contenders));
  }

  private static Arguments parse(String... args) {
    return new Arguments(
        List.of("selection", "scenarios", "rounds", "warm-up-seconds", "timed-seconds"), args);
  }
}
