package io.spillway.benchmark.runner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("gate")
class ContenderTest {
  @Test
  void anotherBackendIsNamedByItsFactoryAndJars() {
    String text = "acme=com.acme.Factory@lib/a.jar:lib/b.jar";
    Contender acme = Contender.parse(text);

    assertThat(acme).hasToString(text);
    assertThat(acme.jars).contains("lib/a.jar:lib/b.jar");
    assertThat(acme.settings(new Sizes(1, 2, 3, 400)))
        .containsEntry("state.backend.type", "com.acme.Factory")
        .containsEntry("taskmanager.memory.managed.size", "400m");
  }

  @Test
  void itCannotTakeABuiltInName() {
    assertThatIllegalArgumentException().isThrownBy(() -> Contender.parse("rocksdb=a.B@c.jar"));
  }
}
