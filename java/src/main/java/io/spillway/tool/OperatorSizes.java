package io.spillway.tool;

import io.spillway.codec.KeyNames;
import io.spillway.codec.KeyText;
import io.spillway.format.EntryVisitor;
import io.spillway.format.StoredState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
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

  /** By subtask. */
  final List<Footprint> footprints = new ArrayList<>();

  final Set<KeyedState.Format> formats = EnumSet.noneOf(KeyedState.Format.class);

  /** What could not be told, as sentences. */
  final Set<String> gaps = new LinkedHashSet<>();

  /** Whether it has keyed state that is not counted by state. */
  boolean hasForeignState;

  /** The most that a restore of one subtask downloads. */
  long downloadBytes;

  private final Map<String, StateSizes> states = new LinkedHashMap<>();
  private final Request request;

  private OperatorSizes(OperatorState operator, Request request) {
    this.operator = operator;
    this.request = request;
    bytesBySubtask = new long[operator.getParallelism()];
    bytesByKeyGroup = new long[operator.getMaxParallelism()];
    Stream.generate(Footprint::new).limit(operator.getParallelism()).forEach(footprints::add);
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
          sizes.add(snapshot, subtask.getKey(), subtask.getValue(), progress);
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

  private void add(Snapshot snapshot, int index, OperatorSubtaskState subtask, Progress progress)
      throws IOException {
    if (subtask.getRawKeyedState().getStateSize() > 0) {
      gaps.add("Its raw keyed state, where RocksDB keeps timers of the heap, is not counted.");
    }
    for (KeyedStateHandle outer : subtask.getManagedKeyedState()) {
      if (!Changelogs.changesIn(outer).isEmpty()) {
        hasForeignState = true;
        gaps.add(
            "The changes in Flink's changelog are not counted, only the state that they go over.");
      }
      for (KeyedStateHandle handle : Changelogs.snapshotsIn(outer)) {
        KeyedState state = snapshot.open(operator, outer, handle);
        if (state != null) {
          add(index, state, snapshot.classes, progress);
        } else {
          hasForeignState = true;
          gaps.add(
              "Its keyed state is in a format that this tool does not know, and is not counted.");
        }
      }
    }
  }

  private void add(int subtask, KeyedState source, ClassLoader classes, Progress progress)
      throws IOException {
    formats.add(source.format());
    downloadBytes = Math.max(downloadBytes, source.downloadBytes());
    if (!source.unreadableStates().isEmpty()) {
      hasForeignState = true;
      gaps.add(
          "Without the classes of "
              + source.unreadableStates()
              + ", hashmap's format gives only the stored sizes of key groups. Add --job-jar.");
      long before = LongStream.of(bytesByKeyGroup).sum();
      ((GroupedState) source).addStoredBytes(bytesByKeyGroup);
      long bytes = LongStream.of(bytesByKeyGroup).sum() - before;
      bytesBySubtask[subtask] += bytes;
      footprints.get(subtask).add(StoredState.Kind.VALUE, bytes, 1);
      return;
    } else if (!source.ungroupedMaps().isEmpty()) {
      gaps.add(
          "Without the classes of its keys, each element of "
              + source.ungroupedMaps()
              + " counts as an entry. Add --job-jar.");
    }
    List<StateSizes> own = new ArrayList<>();
    for (StoredState state : source.states()) {
      own.add(
          states.computeIfAbsent(state.kind + state.name, key -> new StateSizes(state, request)));
    }
    Map<String, KeyText> texts = request.showsKeys ? source.keyTexts(classes) : Map.of();
    source.visit(new Counter(subtask, own, source.keyNames, texts), progress);
  }

  private final class Counter implements EntryVisitor {
    private final int subtask;
    private final List<StateSizes> byPosition;
    private final KeyNames names;
    private final Map<String, KeyText> texts;
    private int keyGroup;
    private int state;
    private byte[] key = {};
    private long bytes;
    private long pieces;

    Counter(int subtask, List<StateSizes> byPosition, KeyNames names, Map<String, KeyText> texts) {
      this.texts = texts;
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
      pieces = 0;
    }

    @Override
    public void piece(byte[] mapKey, byte[] value) {
      bytes += (long) mapKey.length + value.length;
      // A comma stands between two pieces of a list.
      bytes += pieces++ > 0 && byPosition.get(state).state.kind == StoredState.Kind.LIST ? 1 : 0;
      byPosition.get(state).notePiece(mapKey, value);
    }

    @Override
    public void end() {
      bytesBySubtask[subtask] += bytes;
      bytesByKeyGroup[keyGroup] += bytes;
      KeyText text = texts.get(byPosition.get(state).state.name);
      byPosition
          .get(state)
          .add(keyGroup, key, bytes, names, text == null ? KeyText::ofBytes : text::of);
      footprints.get(subtask).add(byPosition.get(state).state.kind, bytes, pieces);
    }
  }
}
