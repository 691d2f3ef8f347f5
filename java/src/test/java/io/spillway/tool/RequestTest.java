package io.spillway.tool;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "                      | A command is missing",
        "mend a                | There is no command 'mend'",
        "verify                | verify takes one path",
        "inspect a b           | inspect takes one path",
        "export a              | export takes two paths",
        "verify a --json       | verify has no option '--json'",
        "inspect a --top=0     | from 1 to 1000, not '0'",
        "inspect a --top=1001  | from 1 to 1000, not '1001'",
        "inspect a --top       | --top needs a value",
        "inspect a --top 0     | from 1 to 1000, not '0'",
        "inspect a --memory 4  | --memory takes a size such as 4g or 1728m, not '4'",
        "inspect a --heap 1g   | needs --memory, or both --heap and --managed",
        "export a b --slots 2  | export has no option '--slots'",
        "inspect a --top=many  | from 1 to 1000, not 'many'",
      })
  void namesTheMistake(String line, String message) {
    assertThatThrownBy(() -> new Request(line == null ? List.of() : List.of(line.split(" "))))
        .hasMessageContaining(message)
        .hasMessageEndingWith("See --help.")
        .hasFieldOrPropertyWithValue("exitCode", 2);
  }
}
