package io.spillway.jobs.scale;

import static org.apache.flink.util.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

import io.spillway.jobs.harness.Reading;
import io.spillway.jobs.harness.Sizes;
import io.spillway.jobs.harness.Words;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;

/** One list, under one key, that is larger than the heap. At full size it is over 2 GiB too. */
class LargeListTest {
  private static final int ELEMENT_BYTES = 1024;

  @Test
  void listIsFilledRestoredStreamedAndCleared() throws Exception {
    Scale.run(Scenario.class, Sizes.of("elements", 256 << 10, 3 << 20));
  }

  static final class Scenario {
    public static void main(String[] args) throws Exception {
      int elements = Integer.parseInt(args[0]);
      long stateBytes = (long) elements * ELEMENT_BYTES;
      var pipeline = ScaleJob.positions(elements + 3L, position -> 0L, new ListUser(elements));
      try (ScaleJob job =
          new ScaleJob(Map.of("execution.checkpointing.incremental", "true"), pipeline)) {
        // The last elements are added twice, and the restore in between must have dropped them.
        job.runTo("add", elements - elements / 100);
        job.checkpointAndFailAt(elements);
        job.awaitSpilled(stateBytes);
        job.runTo("stream", elements + 1L);
        job.runTo("clear", elements + 2L);
        Reading empty = job.awaitEmptied(stateBytes);
        job.finish("reuse", 1);

        job.report(
            "a list of %d MB in %d elements. Cleared, it left %d bytes spilled",
            Reading.megabytes(stateBytes), elements, empty.spilledBytes);
      }
    }
  }

  /** Adds an element for each record. The last three records read, clear and reuse the list. */
  private static final class ListUser extends KeyedProcessFunction<Long, Long, Void> {
    private static final long serialVersionUID = 1L;

    private final int elements;
    private transient ListState<String> list;

    ListUser(int elements) {
      this.elements = elements;
    }

    @Override
    public void open(OpenContext context) {
      list = getRuntimeContext().getListState(new ListStateDescriptor<>("list", Types.STRING));
    }

    @Override
    public void processElement(Long position, Context context, Collector<Void> out)
        throws Exception {
      if (position < elements) {
        list.add(element(position));
      } else if (position == elements) {
        expectElements(elements);
      } else if (position == elements + 1) {
        list.clear();
      } else {
        expectElements(0);
        list.add(element(0));
        expectElements(1);
      }
    }

    private void expectElements(long count) throws Exception {
      long index = 0;
      for (String found : list.get()) {
        checkState(found.equals(element(index)), "Element %s is wrong", index);
        index++;
      }
      assertThat(index).as("elements").isEqualTo(count);
    }

    private static String element(long index) {
      return Words.spell(index, ELEMENT_BYTES);
    }
  }
}
