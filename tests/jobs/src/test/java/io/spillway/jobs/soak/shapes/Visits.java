package io.spillway.jobs.soak.shapes;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * A shape that does something to a key's state at each of its visits, which it counts outside
 * state.
 */
abstract class Visits extends Shape {
  private static final long serialVersionUID = 1L;

  final int keys;

  Visits(long records, int keys, int maxParallelism) {
    super(records, maxParallelism);
    this.keys = keys;
  }

  abstract void open(RuntimeContext context);

  /** The key has had so many visits before. */
  abstract void visit(long key, int earlier) throws Exception;

  @Override
  long keyAt(long position) {
    return position % keys;
  }

  @Override
  final DataStream<Void> process(DataStream<Long> positions) {
    return DataStreamUtils.reinterpretAsKeyedStream(positions, this::keyAt, Types.LONG)
        .process(new Visitor(this), Types.VOID);
  }

  static ValueState<Tuple2<Long, byte[]>> valueIn(RuntimeContext context) {
    return context.getState(new ValueStateDescriptor<>("value", Items.TYPE));
  }

  private static final class Visitor extends KeyedProcessFunction<Long, Long, Void> {
    private static final long serialVersionUID = 1L;
    private final Visits shape;
    private transient int[] counts;

    Visitor(Visits shape) {
      this.shape = shape;
    }

    @Override
    public void open(OpenContext context) {
      counts = new int[shape.keys];
      shape.open(getRuntimeContext());
    }

    @Override
    public void processElement(Long position, Context context, Collector<Void> out)
        throws Exception {
      long key = context.getCurrentKey();
      shape.visit(key, counts[(int) key]++);
    }
  }
}
