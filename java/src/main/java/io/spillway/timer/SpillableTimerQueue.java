package io.spillway.timer;

import io.spillway.bridge.Activity;
import io.spillway.jit.OutOfLine;
import io.spillway.key.TimerForm;
import io.spillway.limits.Limit;
import io.spillway.limits.LimitCheck;
import io.spillway.snapshot.Views;
import io.spillway.storage.Storage;
import io.spillway.table.LookAhead;
import io.spillway.table.Spillable;
import io.spillway.table.Tiers;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.apache.flink.util.CloseableIterator;
import org.jspecify.annotations.Nullable;

/**
 * A timer queue whose late timers spill. Their bytes sort as their timestamps do.
 *
 * <p>A timer is in one tier. No spilled timer is earlier than {@code floor}, so the first timer on
 * the heap is the queue's head unless it is later than that; then the earliest spilled ones are
 * fetched. The head itself never spills, and a tie never displaces it.
 */
final class SpillableTimerQueue<
        T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
    implements KeyGroupedInternalPriorityQueue<T>, Spillable {
  private static final int PLACES_PER_EVICTION = 128;

  /** A timer's state is prefetched in rounds, between which this many others fire. */
  private static final int TIMERS_PER_ROUND = 64;

  private static final int ROUNDS = 3;

  final TimerTable<T> table;
  private final Tiers tiers;
  private final Activity activity;
  private final Views views;
  private final TimerOrder<T> hot = new TimerOrder<>();
  private final LimitCheck<T> limit;
  private final KeyGroupRange range;

  /** Null until a timer fires while reads wait for the disk. */
  private LookAhead.@Nullable Member leader;

  /** Null while nothing is spilled, and after a restore until the first timers are fetched. */
  private @Nullable T floor;

  /** The head as the job last got it, and its normal form. Flink asks for it again and again. */
  private @Nullable T shownHead;

  private @Nullable T shownNormal;

  SpillableTimerQueue(Storage storage, TimerTable<T> table, KeyGroupRange range) {
    this.tiers = storage.tiers;
    this.activity = tiers.store.activity;
    this.views = storage.views;
    this.table = table;
    this.limit = table.failures.limit(Limit.TIMER, table.serializer());
    this.range = range;
  }

  @Override
  public @Nullable T peek() {
    T head = head();
    if (head == null || table.form().isPlain()) {
      return head;
    } else if (head != shownNormal) {
      shownHead = table.forJob(head);
      shownNormal = head;
    }
    return shownHead;
  }

  @Override
  public @Nullable T poll() {
    activity.enter(table.state);
    T shown = peek();
    T head = hot.poll();
    if (head != null) {
      table.removeHot(table.form().groupOfNormal(head), head);
      if (tiers.meetsDisk() && table.serializer() instanceof TimerSerializer) {
        OutOfLine.run(() -> lookAheadOf(head));
      }
    }
    activity.leave(table.state);
    return shown;
  }

  @Override
  public boolean add(T given) {
    activity.enter(table.state);
    boolean isHead = insert(given);
    activity.leave(table.state);
    return isHead;
  }

  private boolean insert(T given) {
    access(given);
    T head = head();
    int group = table.form().groupOf(given);
    T timer = toNormal(given, group);
    if (table.isHot(group, timer)) {
      return false;
    }
    // With nothing spilled yet, any timer that does not become the head may be the first.
    T earliestToSpill = floor != null ? floor : head;
    if (earliestToSpill != null
        && spillsNewTimers()
        && timer.comparePriorityTo(earliestToSpill) >= 0) {
      OutOfLine.run(() -> table.addCold(group, timer));
      noteSpilled(timer);
      return false;
    }
    removeIfSpilled(group, timer);
    table.addHot(group, timer);
    return hot.add(timer);
  }

  @Override
  public boolean remove(T given) {
    activity.enter(table.state);
    boolean wasHead = delete(given);
    activity.leave(table.state);
    return wasHead;
  }

  private boolean delete(T given) {
    access(given);
    if (head() == null) {
      return false;
    }
    int group = table.form().groupOf(given);
    T timer = toNormal(given, group);
    T held = table.removeHot(group, timer);
    if (held == null) {
      removeIfSpilled(group, timer);
    }
    return held != null && hot.remove(held);
  }

  @Override
  public void addAll(@Nullable Collection<? extends T> timers) {
    if (timers != null) {
      timers.forEach(this::add);
    }
  }

  @Override
  public boolean isEmpty() {
    return size() == 0;
  }

  @Override
  public int size() {
    table.failures.check();
    return (int) Math.min(hot.size() + table.coldSize(), Integer.MAX_VALUE);
  }

  /** The timers that the queue has now, in no order. It may change meanwhile. */
  @Override
  public CloseableIterator<T> iterator() {
    return new TimerScan<>(views, table, 0, range.getNumberOfKeyGroups());
  }

  /** A copy. Only Flink's tests and its legacy snapshots ask for this. */
  @Override
  public Set<T> getSubsetForKeyGroup(int keyGroup) {
    Set<T> subset = new HashSet<>();
    int group = keyGroup - range.getStartKeyGroup();
    try (TimerScan<T> timers = new TimerScan<>(views, table, group, group + 1)) {
      timers.forEachRemaining(subset::add);
    }
    return subset;
  }

  @Override
  public long evictableBytes() {
    return hot.unstaged.size() > 1 ? table.account.bytes() : 0;
  }

  /** Each look evicts only the latest quarter of what it sees. */
  @Override
  public long places() {
    return 2L * Math.max(hot.size(), PLACES_PER_EVICTION);
  }

  @Override
  public int evictSome() {
    for (T timer : hot.unstaged.findLate(PLACES_PER_EVICTION)) {
      table.spill(table.form().groupOfNormal(timer), timer);
      noteSpilled(timer);
      hot.remove(timer);
    }
    return PLACES_PER_EVICTION;
  }

  @Override
  public long loadSome(long maxBytes, BooleanSupplier stop) {
    return table.coldSize() == 0 ? -1 : fetchEarliest();
  }

  private @Nullable T head() {
    table.failures.check();
    T head = hot.peek();
    while (mayFollowSpilled(head)) {
      OutOfLine.run(this::fetchEarliest);
      head = hot.peek();
    }
    return head;
  }

  private boolean mayFollowSpilled(@Nullable T timer) {
    return table.coldSize() > 0
        && (timer == null || floor == null || timer.comparePriorityTo(floor) > 0);
  }

  /** Has the disk read the state that the next timers will use, going by what earlier ones did. */
  private void lookAheadOf(T fired) {
    if (leader == null) {
      TimerSerializer<?, ?> timers = (TimerSerializer<?, ?>) table.serializer();
      leader = tiers.lookAhead.join(timers.getNamespaceSerializer(), null);
    }
    leader.noteFiring(TimerForm.keyOf(fired));
    if (!leader.hasFollowers()) {
      return;
    }
    while (hot.stagedCount() < ROUNDS * TIMERS_PER_ROUND) {
      T next = hot.unstaged.peek();
      if (mayFollowSpilled(next)) {
        fetchEarliest();
      } else if (next == null) {
        break;
      } else {
        hot.stage(next);
        prefetch(leader, next, 0);
      }
    }
    for (int round = 1; round < ROUNDS; round++) {
      int distance = (ROUNDS - round) * TIMERS_PER_ROUND;
      if (distance < hot.stagedCount()) {
        prefetch(leader, hot.stagedAt(distance), round);
      }
    }
  }

  private void prefetch(LookAhead.Member queue, T timer, int round) {
    queue.prefetchFollowers(
        table.form().groupOfNormal(timer),
        TimerForm.keyOf(timer),
        ((InternalTimer<?, ?>) timer).getNamespace(),
        round);
  }

  private T toNormal(T timer, int group) {
    try {
      return table.form().toNormal(timer, group);
    } catch (Throwable e) {
      throw table.failures.failure("serialize a timer", e);
    }
  }

  private void access(T timer) {
    limit.check(timer, timer.getKey());

    table.beforeAccess();
  }

  /**
   * Room is not used for a few late timers among spilled ones. They would make every step in the
   * binary heap slower, and the store is as quick for them.
   */
  private boolean spillsNewTimers() {
    return !tiers.hasRoom() || (floor != null && !tiers.isLoading());
  }

  private void noteSpilled(T timer) {
    if (floor == null || timer.comparePriorityTo(floor) < 0) {
      floor = timer;
    }
  }

  private void removeIfSpilled(int group, T timer) {
    if (floor != null && timer.comparePriorityTo(floor) >= 0) {
      OutOfLine.run(() -> table.removeCold(group, timer));
      floor = table.coldSize() == 0 ? null : floor;
    }
  }

  /** Moves a few spilled timers to the heap, and returns its size. */
  private int fetchEarliest() {
    int bytes =
        table.fetchEarliest(
            timer -> {
              hot.add(timer);
              floor = timer;
            });
    floor = table.coldSize() == 0 ? null : floor;
    return bytes;
  }
}
