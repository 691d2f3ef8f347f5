package io.spillway.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Flink's adaptor for State V2 never disposes the backend that it wraps; Spillway's must. */
@ExtendWith(Cluster.Shared.class)
class StateV2Test {
  private static final int VALUE_BYTES = 16 << 10;

  /** Half as much state again as there is managed memory, so that files are needed. */
  private static final int KEYS = (Cluster.MANAGED_MEGABYTES << 20) / VALUE_BYTES * 3 / 2;

  @Test
  void finishedJobLeavesNoFileAndNoThread(Cluster cluster, @TempDir Path spills) throws Exception {
    Configuration config = Jobs.spillway("always");
    config.setString("state.backend.spillable.dirs", spills.toString());
    StreamExecutionEnvironment job = Jobs.environment(config);
    ResultSink.attach(
        "findings",
        job.fromSequence(0, 2 * KEYS - 1)
            .keyBy(number -> number % KEYS, Types.LONG)
            .enableAsyncState()
            .flatMap(new WriteThenRead(spills.toFile()), Types.ROW(Types.STRING)));

    assertThat(cluster.run(job).get("findings"))
        .isEqualTo(Map.of("absent", KEYS, "intact", KEYS, "files=true monitor=true", 1));

    long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(10);
    while ((monitorRuns() || hasFiles(spills.toFile())) && System.nanoTime() < deadlineNanos) {
      Thread.sleep(10);
    }
    assertThat(spills).isEmptyDirectory();
    assertThat(monitorRuns()).as("the heap monitor runs").isFalse();
  }

  private static boolean hasFiles(File directory) {
    return directory.list((parent, name) -> name.endsWith(".spill")).length > 0;
  }

  private static boolean monitorRuns() {
    return Thread.getAllStackTraces().keySet().stream()
        .anyMatch(thread -> thread.getName().equals("spillway-heap-monitor"));
  }

  /** Sees each key twice. With the last record, it reports what the test expects to go away. */
  private static final class WriteThenRead extends RichFlatMapFunction<Long, Row> {
    private static final long serialVersionUID = 1L;

    private final File spills;
    private transient ValueState<byte[]> state;

    WriteThenRead(File spills) {
      this.spills = spills;
    }

    @Override
    public void open(OpenContext context) {
      state =
          getRuntimeContext()
              .getState(
                  new ValueStateDescriptor<>(
                      "bytes", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
    }

    @Override
    public void flatMap(Long number, Collector<Row> out) {
      byte[] value = new byte[VALUE_BYTES];
      new SplittableRandom(number % KEYS).nextBytes(value);
      state
          .asyncValue()
          .thenAccept(
              stored -> {
                if (stored == null) {
                  state.asyncUpdate(value);
                  out.collect(Row.of("absent"));
                } else {
                  out.collect(Row.of(Arrays.equals(stored, value) ? "intact" : "changed"));
                }
              });
      if (number == 2 * KEYS - 1) {
        out.collect(Row.of("files=" + hasFiles(spills) + " monitor=" + monitorRuns()));
      }
    }
  }
}
