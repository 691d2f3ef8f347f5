package io.spillway.jobs.soak.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Backend;
import io.spillway.jobs.harness.Command;
import io.spillway.jobs.harness.EmbeddedJob;
import io.spillway.jobs.harness.Fork;
import io.spillway.jobs.harness.GatedSource;
import io.spillway.jobs.harness.Scratch;
import io.spillway.jobs.harness.Sizes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Dirty pages are bounded on overlayfs too, where a container has its files by default. */
@Tag("linux")
@Tag("mount")
class OverlayTest {
  private static final int VALUE_BYTES = 64 << 10;
  private static final int SPILLED_MEGABYTES = 600;

  @Test
  void dirtyPagesAreWrittenBack() throws Exception {
    try (Scratch scratch = new Scratch()) {
      Path merged = Files.createDirectory(scratch.root().resolve("merged"));
      List<String> layers = new ArrayList<>();
      for (String layer : List.of("lowerdir", "upperdir", "workdir")) {
        layers.add(layer + "=" + Files.createDirectory(scratch.root().resolve(layer)));
      }
      List<String> flags =
          List.of("-Djava.io.tmpdir=" + merged, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
      ProcessBuilder java =
          Command.java(192, flags, Fork.property("classpath.current"), Scenario.class, List.of());
      Fork job =
          Fork.run(
              isOverlay(merged)
                  ? java
                  : PrivateMount.of("overlay", String.join(",", layers), merged, java.command()));
      assertThat(job.assertSuccess().linesWith(Sizes.RESULT)).hasSize(1);
    }
  }

  private static boolean isOverlay(Path directory) throws IOException {
    return Files.getFileStore(directory).type().equals("overlay");
  }

  static final class Scenario {
    public static void main(String[] args) throws Exception {
      assertThat(isOverlay(Path.of(System.getProperty("java.io.tmpdir")))).isTrue();
      long records = ((long) SPILLED_MEGABYTES << 20) / VALUE_BYTES;
      try (EmbeddedJob job =
          EmbeddedJob.start(
              Backend.SPILLWAY,
              32,
              Map.of("state.backend.spillable.mode", "always", "parallelism.default", "1"),
              env ->
                  DataStreamUtils.reinterpretAsKeyedStream(
                          env.fromSource(
                              new GatedSource<Long>(records, position -> position),
                              WatermarkStrategy.noWatermarks(),
                              "Positions",
                              Types.LONG),
                          position -> position,
                          Types.LONG)
                      .process(new Write(), Types.VOID)
                      .sinkTo(new DiscardingSink<>()))) {
        job.runTo(1, Fork.PATIENCE);
        // The count is the whole machine's, so what others have left is written first.
        new ProcessBuilder("sync").start().waitFor();
        job.runTo(records, Fork.PATIENCE);
        // The system itself starts to write after 30 s.
        job.await(
            "the pages to be written",
            Duration.ofSeconds(20),
            reading -> dirtyMegabytes() < SPILLED_MEGABYTES / 3);
        System.out.println(Sizes.RESULT + dirtyMegabytes() + " MiB are dirty.");
      }
    }

    private static long dirtyMegabytes() {
      try (Stream<String> lines = Files.lines(Path.of("/proc/meminfo"))) {
        return lines
            .filter(line -> line.startsWith("Dirty:"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
            .sum();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static final class Write extends KeyedProcessFunction<Long, Long, Void> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Long position, Context context, Collector<Void> out)
        throws Exception {
      getRuntimeContext()
          .getState(new ValueStateDescriptor<>("value", byte[].class))
          .update(new byte[VALUE_BYTES]);
    }
  }
}
