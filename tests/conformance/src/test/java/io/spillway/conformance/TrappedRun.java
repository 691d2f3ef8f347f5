package io.spillway.conformance;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointType;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.SnapshotType;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SharedStateRegistry;
import org.apache.flink.runtime.state.SharedStateRegistryImpl;

/**
 * A small seeded run, with every kind of state and of snapshot, whose serializers all pass the
 * {@link Trap}. Each step returns what it saw, so a run on hashmap tells what is right.
 */
final class TrappedRun {
  private static final int KEYS = 3;
  private static final int RECORDS_PER_STAGE = 24;
  private static final long MILLIS_PER_RECORD = 100;
  private static final Duration TTL = Duration.ofMillis(20 * MILLIS_PER_RECORD);

  private static final int APPENDED_LISTS = 16;

  /** Three elements of this size make a collection large once it has spilled. */
  private static final String PADDING = Traces.SECRET + "x".repeat(6000);

  final List<Script> scripts;
  final List<Step> steps = new ArrayList<>();
  final Shape shape;

  /** The snapshots that have been written, and those that have only been begun. */
  final List<Snapshot> written = new ArrayList<>();

  final List<Snapshot> pending = new ArrayList<>();

  Operator operator;
  long nowMs;

  private final Configuration config;
  private final SplittableRandom random;
  private final SharedStateRegistry registry = new SharedStateRegistryImpl();
  private long lastId;

  TrappedRun(Setup setup, Configuration config) throws Exception {
    this.config = config;
    random = setup.newRandom();
    scripts = scripts(setup.sharesValues());
    shape =
        Shape.USUAL
            .withKeys(KeyType.TRAPPED)
            .withMaxParallelism(2)
            .withManagedBytes(64 << 10)
            .withClock(() -> nowMs);
    operator = new Operator(config, shape);
    // A map becomes large only if it is used just after it has spilled.
    Script maps = scripts.stream().filter(MapScript.class::isInstance).findFirst().orElseThrow();
    for (int i = 0; i < 2 * RECORDS_PER_STAGE; i++) {
      addRecord(maps, 0);
    }

    // A list's chunks go straight to the store only if the job can have none of its objects.
    addAppends(3);
    addSnapshot(CheckpointType.CHECKPOINT);
    addSnapshot(CheckpointType.CHECKPOINT);
    steps.add(new Step(Kind.RESTORE, this::restart));
    addAppends(1);
    addSnapshot(SavepointType.savepoint(SavepointFormatType.CANONICAL));
    steps.add(new Step(Kind.RESTORE, this::restart));
    addRecords();
    for (Script script : scripts) {
      long seed = random.nextLong();
      steps.add(
          new Step(
              Kind.RECORD, () -> script.scan(operator, new SplittableRandom(seed)).toString()));
    }
    steps.add(new Step(Kind.BARRIER, () -> begin(CheckpointType.CHECKPOINT)));
    steps.add(new Step(Kind.UPLOAD, this::upload));
  }

  static List<Script> scripts(boolean mutateInPlace) {
    ValueType<String> text = ValueType.STRING.trapped(value -> PADDING + value);
    ValueType<Account> small =
        ValueType.ACCOUNT.trapped(account -> ownedBy(Traces.SECRET, account));
    ValueType<Account> bulky = ValueType.ACCOUNT.trapped(account -> ownedBy(PADDING, account));
    return List.of(
        new ValueScript<>("values", Namespaces.TRAPPED, small, mutateInPlace),
        FoldScript.reducing("totals", Namespaces.TRAPPED, small, Account::absorb),
        new ListScript<>("lists", Namespaces.TRAPPED, bulky, mutateInPlace),
        new MapScript<>("maps", Namespaces.NONE, TrappedSerializer.STRINGS, bulky, mutateInPlace),
        new TimerScript("timers", Namespaces.TRAPPED),
        new ExpiringScript(TTL, text, KeyType.TRAPPED.key(0)));
  }

  List<SortedMap<String, String>> contents(Operator holder) throws Exception {
    List<SortedMap<String, String>> contents = new ArrayList<>();
    for (Script script : scripts) {
      contents.add(script.contents(holder));
    }
    return contents;
  }

  boolean hasWrittenLastSnapshot() {
    return !written.isEmpty() && written.get(written.size() - 1).id == lastId;
  }

  /** Writes the snapshot that was begun last. */
  String upload() throws Exception {
    Snapshot snapshot = pending.remove(0);
    snapshot.handles = snapshot.begun.write();
    registry.registerAll(snapshot.handles, snapshot.id);
    written.add(snapshot);
    operator.confirm(snapshot.id);
    return "";
  }

  private static Account ownedBy(String owner, Account account) {
    account.owner = owner;
    return account;
  }

  private void addSnapshot(SnapshotType type) {
    addRecords();
    steps.add(new Step(Kind.BARRIER, () -> begin(type)));
    addRecords();
    steps.add(new Step(Kind.UPLOAD, this::upload));
  }

  private void addRecords() {
    for (int i = 0; i < RECORDS_PER_STAGE; i++) {
      addRecord(scripts.get(i % scripts.size()), random.nextInt(KEYS));
    }
  }

  private void addRecord(Script script, int key) {

    long seed = random.nextLong();
    steps.add(
        new Step(
            Kind.RECORD,
            () -> {
              // A savepoint leaves out what has expired by the time that it is written.
              nowMs += pending.isEmpty() ? MILLIS_PER_RECORD : 0;
              if (seed % 2 == 0) {
                operator.subtasks.get(0).pause();
              }
              return script.step(operator, KeyType.TRAPPED.key(key), new SplittableRandom(seed));
            }));
  }

  /** Adds elements to a few lists that no record uses. */
  @SuppressWarnings("unchecked")
  private void addAppends(int elements) {
    StateScript<ListState<Account>> lists =
        (StateScript<ListState<Account>>)
            scripts.stream().filter(ListScript.class::isInstance).findFirst().orElseThrow();
    for (int number = 1; number <= APPENDED_LISTS; number++) {
      Object key = KeyType.TRAPPED.key(-number);
      steps.add(
          new Step(
              Kind.RECORD,
              () -> {
                ListState<Account> list = lists.state(operator.select(key), Traces.SECRET);
                for (int i = 0; i < elements; i++) {
                  list.add(new Account(PADDING, i));
                }
                operator.subtasks.get(0).pause();
                return "";
              }));
    }
  }

  private String begin(SnapshotType type) throws Exception {
    long id = ++lastId;
    pending.add(new Snapshot(id, nowMs, operator.snapshot(type, id, Operator.STORAGE)));
    return "";
  }

  /** Goes back to the last snapshot, or stays as it is if that fails. */
  private String restart() throws Exception {
    Operator restored = new Operator(config, shape, 1, written.get(written.size() - 1).handles);
    operator.close();
    operator = restored;
    return "";
  }

  /** What a failure of a step may do. */
  enum Kind {
    RECORD,
    BARRIER,
    UPLOAD,
    RESTORE
  }

  /** One thing that a task does. */
  static final class Step {
    final Kind kind;
    final Callable<String> action;

    Step(Kind kind, Callable<String> action) {
      this.kind = kind;
      this.action = action;
    }
  }

  /** A checkpoint or a savepoint. */
  static final class Snapshot {
    final long id;
    final long atMs;
    final PendingSnapshot begun;
    List<KeyedStateHandle> handles;

    Snapshot(long id, long atMs, PendingSnapshot begun) {
      this.id = id;
      this.atMs = atMs;
      this.begun = begun;
    }
  }
}
