package io.spillway.jmh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlanTest {
  @Test
  void choosesRunsAndPassesFlagsOn() {
    Plan plan =
        new Plan(
            "--operations=.*map.get",
            "--placements=spilled",
            "--contenders=spillway,hashmap",
            "--quick",
            "--timed-seconds=2.5",
            "--jvm-flags=-Xlog:gc -XX:StartFlightRecording=filename=a.jfr,settings=profile",
            "-Da.b=c");

    assertThat(plan.operations).hasToString("[map.get, ttl.map.get]");
    assertThat(plan.contenders).containsExactly(Contender.SPILLWAY_SPILLED);
    assertThat(plan.rounds).isEqualTo(1);
    assertThat(plan.timedMs).isEqualTo(2500);
    assertThat(plan.jvmFlags)
        .containsExactly(
            "-Xlog:gc",
            "-XX:StartFlightRecording=filename=a.jfr,settings=profile",
            "-Dflink.a.b=c");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--operations=get",
        "--contenders=heap",
        "--rounds=0",
        "--entries=1000",
        "map.get"
      })
  void refusesWhatItCannotRun(String argument) {
    assertThatIllegalArgumentException().isThrownBy(() -> new Plan(argument));
  }
}
