package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.v2.AggregatingState;
import org.apache.flink.api.common.state.v2.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.v2.ListState;
import org.apache.flink.api.common.state.v2.ListStateDescriptor;
import org.apache.flink.api.common.state.v2.MapState;
import org.apache.flink.api.common.state.v2.MapStateDescriptor;
import org.apache.flink.api.common.state.v2.ReducingState;
import org.apache.flink.api.common.state.v2.ReducingStateDescriptor;
import org.apache.flink.api.common.state.v2.State;
import org.apache.flink.api.common.state.v2.StateFuture;
import org.apache.flink.api.common.state.v2.StateIterator;
import org.apache.flink.api.common.state.v2.ValueState;
import org.apache.flink.api.common.state.v2.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.common.typeutils.base.array.LongPrimitiveArraySerializer;
import org.apache.flink.core.state.StateFutureUtils;
import org.apache.flink.runtime.state.v2.internal.InternalPartitionedState;

/**
 * Records that make random trees of State V2 calls and callbacks on every kind of state, and note
 * each answer under its place in the tree. What a record does follows from its seed alone.
 */
final class StateV2Program {
  private static final int MAX_DEPTH = 3;

  private final Map<String, String> answers;
  private final boolean changesInPlace;
  private final ValueState<String> text;
  private final ValueState<long[]> mutable;
  private final ListState<String> list;
  private final MapState<Integer, String> map;
  private final ReducingState<Long> reduced;
  private final AggregatingState<Long, String> aggregated;

  StateV2Program(StateV2Task task, Map<String, String> answers, boolean changesInPlace)
      throws Exception {
    this.answers = answers;
    this.changesInPlace = changesInPlace;
    StringSerializer strings = StringSerializer.INSTANCE;
    text = task.state(new ValueStateDescriptor<>("text", strings));
    mutable =
        task.state(new ValueStateDescriptor<>("mutable", LongPrimitiveArraySerializer.INSTANCE));
    list = task.state(new ListStateDescriptor<>("list", strings));
    map = task.state(new MapStateDescriptor<>("map", IntSerializer.INSTANCE, strings));
    reduced =
        task.state(
            new ReducingStateDescriptor<>(
                "reduced", (a, b) -> 31 * a + b, LongSerializer.INSTANCE));
    aggregated =
        task.state(
            new AggregatingStateDescriptor<>("aggregated", new Digest(), LongSerializer.INSTANCE));
  }

  void run(String name, long seed) {
    block(name, seed, 0);
  }

  /** Makes a few calls. Some get their callbacks at once, and the others after the last call. */
  private StateFuture<?> block(String path, long seed, int depth) {
    SplittableRandom random = new SplittableRandom(seed);
    List<StateFuture<String>> calls = new ArrayList<>();
    for (int i = random.nextInt(3); i >= 0; i--) {
      String place = path + "." + i;
      StateFuture<String> answer = call(place, random.split());
      calls.add(answer);
      if (random.nextBoolean()) {
        follow(answer, place, random.nextLong(), depth);
      }
    }
    StateFuture<String> all =
        random.nextBoolean()
            ? StateFutureUtils.combineAll(calls).thenApply(Object::toString)
            : calls.get(0).thenCombine(calls.get(calls.size() - 1), String::concat);
    return follow(all, path + ".all", random.nextLong(), depth);
  }

  private StateFuture<?> follow(StateFuture<String> answer, String path, long seed, int depth) {
    Function<String, StateFuture<Object>> next =
        it -> {
          answers.merge(path, it, (first, second) -> "called twice");
          return depth == MAX_DEPTH || seed % 3 == 0
              ? StateFutureUtils.completedFuture(it)
              : block(path, seed + it.hashCode(), depth + 1).thenApply(any -> it);
        };
    switch (Math.floorMod(seed >> 8, 5)) {
      case 0:
        return answer.thenAccept(next::apply);
      case 1:
        return answer.thenCompose(next::apply);
      case 2:
        return answer.thenConditionallyCompose(
            it -> it.length() % 2 == 0, next::apply, next::apply);
      case 3:
        return answer.thenConditionallyAccept(it -> true, next::apply);
      default:
        return answer.thenConditionallyApply(it -> true, next::apply);
    }
  }

  private StateFuture<String> call(String path, SplittableRandom random) {
    int namespace = random.nextInt(2);
    int mapKey = random.nextInt(12);
    long number = random.nextLong();
    String word = path + "x".repeat(random.nextInt(150));
    switch (random.nextInt(20)) {
      case 0:
      case 1:
        return shown(in(text, namespace).asyncValue());
      case 2:
        return shown(in(text, namespace).asyncUpdate(word));
      case 3:
        // The callback relies on the namespace that the call had.
        return shown(
            in(text, namespace)
                .asyncValue()
                .thenCompose(old -> text.asyncUpdate(hash(old) + word)));
      case 4:
        return number % 4 == 0
            ? StateFutureUtils.completedFuture(String.valueOf(in(text, namespace).value()))
            : shown(in(reduced, namespace).asyncGet());
      case 5:
        return changeInPlace(namespace, number);
      case 6:
      case 7:
        return shown(in(list, namespace).asyncAdd(word));
      case 8:
        return listed(in(list, namespace).asyncGet(), false);
      case 9:
        return addAllAndReuse(namespace, word);
      case 10:
      case 11:
        return shown(in(map, namespace).asyncPut(mapKey, word));
      case 12:
        return shown(in(map, namespace).asyncGet(mapKey));
      case 13:
        return shown(
            number < 0
                ? in(map, namespace).asyncContains(mapKey)
                : in(map, namespace).asyncIsEmpty());
      case 14:
        return shown(in(map, namespace).asyncRemove(mapKey));
      case 15:
        return number < 0
            ? listed(in(map, namespace).asyncEntries(), true)
            : listed(in(map, namespace).asyncKeys(), true);
      case 16:
        return shown(in(reduced, namespace).asyncAdd(number));
      case 17:
        return shown(in(aggregated, namespace).asyncAdd(number));
      case 18:
        return shown(in(aggregated, namespace).asyncGet());
      default:
        List<State> all = List.of(text, list, list, map, reduced, aggregated);
        return shown(in(all.get(random.nextInt(all.size())), namespace).asyncClear());
    }
  }

  /** Holds an object across a call that could wait, and changes it only then. */
  private StateFuture<String> changeInPlace(int namespace, long number) {
    return in(mutable, namespace)
        .asyncValue()
        .thenCompose(
            held -> {
              if (held == null) {
                return shown(mutable.asyncUpdate(new long[] {number}));
              }
              return shown(in(reduced, namespace).asyncGet())
                  .thenApply(
                      other -> {
                        held[0] = 31 * held[0] + number;
                        if (!changesInPlace) {
                          in(mutable, namespace).asyncUpdate(held);
                        }
                        return held[0] + other;
                      });
            });
  }

  private StateFuture<String> addAllAndReuse(int namespace, String word) {
    List<String> buffer = new ArrayList<>(List.of(word, word + "!"));
    StateFuture<String> done = shown(in(list, namespace).asyncAddAll(buffer));
    buffer.replaceAll(old -> "reused");
    return done;
  }

  @SuppressWarnings("unchecked")
  private static <S> S in(S state, int namespace) {
    ((InternalPartitionedState<Integer>) state).setCurrentNamespace(namespace);
    return state;
  }

  private static StateFuture<String> shown(StateFuture<?> answer) {
    return answer.thenApply(it -> it instanceof String ? hash(it) : String.valueOf(it));
  }

  private static <T> StateFuture<String> listed(
      StateFuture<StateIterator<T>> answer, boolean sorts) {
    Map<String, String> items = new TreeMap<>();
    return answer
        .thenCompose(
            iterator ->
                iterator.onNext(
                    item -> {
                      items.put(sorts ? item.toString() : items.size() + "", item.toString());
                    }))
        .thenApply(done -> items.size() + " of " + hash(items));
  }

  private static String hash(Object any) {
    return Integer.toHexString(String.valueOf(any).hashCode());
  }

  private static final class Digest implements AggregateFunction<Long, Long, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public Long createAccumulator() {
      return 0L;
    }

    @Override
    public Long add(Long input, Long digest) {
      return 31 * digest + input;
    }

    @Override
    public String getResult(Long digest) {
      return Long.toHexString(digest);
    }

    @Override
    public Long merge(Long first, Long second) {
      return first + second;
    }
  }
}
