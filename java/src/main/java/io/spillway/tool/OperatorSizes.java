package io.spillway.tool;

import io.spillway.codec.KeyNames;
import io.spillway.format.StoredState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.KeyedStateHandle;

/**
 * An operator's live keyed state. Its bytes are those of serialized keys and values, uncompressed
 * and without what later checkpoints of the chain have replaced.
 */
final class OperatorSizes {
  final OperatorState operator;
  final long[] bytesBySubtask;
  final long[] bytesByKeyGroup;

  /** Whether it has keyed state in another format, which is not counted. */
  boolean hasForeignState;

  private final Map<String, StateSizes> states = new LinkedHashMap<>();
  private final Request request;

  private OperatorSizes(OperatorState operator, Request request) {
    this.operator = operator;
    this.request = request;
    bytesBySubtask = new long[operator.getParallelism()];
    bytesByKeyGroup = new long[operator.getMaxParallelism()];
  }

  /** Measures each operator that has any state. */
  static List<OperatorSizes> measure(Snapshot snapshot, Request request, Progress progress)
      throws IOException {
    List<OperatorSizes> all = new ArrayList<>();
    for (OperatorState operator : snapshot.operators()) {
      if (operator.getStateSize() > 0) {
        OperatorSizes sizes = new OperatorSizes(operator, request);
        for (Map.Entry<Integer, OperatorSubtaskState> subtask :
            operator.getSubtaskStates().entrySet()) {
          for (KeyedStateHandle handle : subtask.getValue().getManagedKeyedState()) {
            sizes.add(subtask.getKey(), handle, progress);
          }
        }
        all.add(sizes);
      }
    }
    return all;
  }

  /** The largest over the mean. Where there is nothing, all are alike. */
  static double skew(long[] bytes) {
    long total = LongStream.of(bytes).sum();
    return total == 0 ? 1 : (double) LongStream.of(bytes).max().orElse(0) * bytes.length / total;
  }

  long liveBytes() {
    return LongStream.of(bytesBySubtask).sum();
  }

  /** The largest comes first. */
  List<StateSizes> states() {
    return states.values().stream()
        .sorted(Comparator.comparingLong(sizes -> -sizes.bytes))
        .collect(Collectors.toList());
  }

  private void add(int subtask, KeyedStateHandle handle, Progress progress) throws IOException {
    StoredChain chain = StoredChain.of(handle);
    if (chain == null) {
      hasForeignState = true;
      return;
    }
    List<StateSizes> own = new ArrayList<>();
    for (StoredState state : chain.manifest.states) {
      own.add(
          states.computeIfAbsent(state.kind + state.name, key -> new StateSizes(state, request)));
    }
    ChainMerger.visit(chain, new Counter(subtask, own, chain.keyNames), progress);
  }

  private final class Counter implements EntryVisitor {
    private final int subtask;
    private final List<StateSizes> byPosition;
    private final KeyNames names;
    private int keyGroup;
    private int state;
    private byte[] key = {};
    private long bytes;

    Counter(int subtask, List<StateSizes> byPosition, KeyNames names) {
      this.names = names;
      this.subtask = subtask;
      this.byPosition = byPosition;
    }

    @Override
    public void begin(int newKeyGroup, int newState, byte[] newKey) {
      keyGroup = newKeyGroup;
      state = newState;
      key = newKey;
      bytes = key.length;
    }

    @Override
    public void piece(byte[] mapKey, byte[] value) {
      bytes += (long) mapKey.length + value.length;
    }

    @Override
    public void end() {
      bytesBySubtask[subtask] += bytes;
      bytesByKeyGroup[keyGroup] += bytes;
      byPosition.get(state).add(keyGroup, key, bytes, names);
    }
  }
}
