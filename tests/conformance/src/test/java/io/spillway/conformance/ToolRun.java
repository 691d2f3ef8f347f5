package io.spillway.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.tool.Tool;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyedStateHandle;

/** One command of the command-line tool, run in this JVM. */
final class ToolRun {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();
  private final int exitCode;

  ToolRun(Object... arguments) {
    exitCode =
        Tool.run(
            Stream.of(arguments).map(Object::toString).collect(Collectors.toList()),
            new Configuration(),
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8));
  }

  /** Returns the handles of the canonical savepoint, whose files are under {@code work}. */
  static List<KeyedStateHandle> export(Path work, Shape shape, List<KeyedStateHandle> handles)
      throws Exception {
    Path savepoint = work.resolve("exported");
    new ToolRun("export", Metadata.write(work.resolve("original"), shape, handles), savepoint)
        .output();
    return Metadata.keyedStateIn(savepoint);
  }

  /** What a successful run has printed. */
  String output() {
    assertThat(exitCode).as("exit code, after: %s", err).isZero();
    return out.toString(UTF_8);
  }

  /** What a run has printed that has failed with this exit code. */
  String error(int expectedCode) {
    assertThat(exitCode).as("exit code, after: %s%s", out, err).isEqualTo(expectedCode);
    assertThat(out.size()).as("bytes of results").isZero();
    return err.toString(UTF_8);
  }
}
