package io.spillway.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.internal.InternalMergingState;

/** The operations that all kinds of keyed state share: clearing, merging and scans. */
abstract class StateScript<S extends State> implements Script {
  private final StateDescriptor<S, ?> descriptor;
  private final Namespaces namespaces;

  StateScript(StateDescriptor<S, ?> descriptor, Namespaces namespaces) {
    this.descriptor = descriptor;
    this.namespaces = namespaces;
  }

  /** Runs one operation of this kind of state and returns what it saw, if anything. */
  abstract Object operate(S state, SplittableRandom random) throws Exception;

  abstract String read(S state) throws Exception;

  @Override
  public final String step(Operator operator, Object key, SplittableRandom random)
      throws Exception {
    Subtask subtask = operator.select(key);
    List<String> seen = new ArrayList<>();
    do {
      Object namespace = namespaces.pick(random);
      S state = state(subtask, namespace);
      int choice = random.nextInt(12);
      if (choice == 0) {
        state.clear();
      } else if (choice == 1 && state instanceof InternalMergingState) {
        merge(state, namespace, random);
      } else if (choice <= 3) {
        seen.add(read(state));
      } else {
        seen.add(String.valueOf(operate(state, random)));
      }
    } while (random.nextBoolean());
    return seen.toString();
  }

  @SuppressWarnings("unchecked")
  private void merge(S state, Object target, SplittableRandom random) throws Exception {
    List<Object> sources = new ArrayList<>(namespaces.all);
    sources.removeIf(source -> source.equals(target) || random.nextInt(3) == 0);
    ((InternalMergingState<?, Object, ?, ?, ?>) state).mergeNamespaces(target, sources);
  }

  @Override
  public final SortedMap<String, String> scan(Operator operator, SplittableRandom random)
      throws Exception {
    Object namespace = namespaces.pick(random);
    long salt = random.nextLong();
    SortedMap<String, String> seen = new TreeMap<>();
    for (Subtask subtask : operator.subtasks) {
      try (Stream<Object> keys = subtask.backend.getKeys(descriptor.getName(), namespace)) {
        keys.forEach(key -> putOnce(seen, "getKeys " + key, "listed"));
      }
      subtask.backend.applyToAllKeys(
          namespace,
          namespaces.serializer,
          descriptor,
          (key, state) -> {
            putOnce(seen, "applyToAllKeys " + key, read(state));
            SplittableRandom forKey = new SplittableRandom(salt + key.hashCode());
            if (forKey.nextInt(4) == 0) {
              state.clear();
            } else if (forKey.nextBoolean()) {
              operate(state, forKey);
            }
          });
    }
    return seen;
  }

  @Override
  public final SortedMap<String, String> contents(Operator operator) throws Exception {
    SortedMap<String, String> contents = new TreeMap<>();
    for (Subtask subtask : operator.subtasks) {
      List<Tuple2<Object, Object>> entries;
      try (Stream<Tuple2<Object, Object>> stream =
          subtask.backend.getKeysAndNamespaces(descriptor.getName())) {
        entries = stream.collect(Collectors.toList());
      }
      for (Tuple2<Object, Object> entry : entries) {
        putOnce(contents, entry.toString(), read(state(operator.select(entry.f0), entry.f1)));
      }
    }
    return contents;
  }

  S state(Subtask subtask, Object namespace) throws Exception {
    return subtask.backend.getPartitionedState(namespace, namespaces.serializer, descriptor);
  }

  private void putOnce(Map<String, String> seen, String entry, String value) {
    if (seen.put(entry, value) != null) {
      throw new AssertionError(this + " gave " + entry + " twice");
    }
  }

  @Override
  public final String toString() {
    return descriptor.getName();
  }
}
