package io.spillway.benchmark.keyed;

import io.spillway.jobs.harness.Words;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.streaming.api.TimerService;
import org.apache.flink.util.Collector;

/**
 * Sets an event-time timer for each record, while one fires for each on average. As many are
 * pending as there are keys.
 */
final class Timers extends StateFunction {
  private static final long serialVersionUID = 1L;

  /**
   * A timer is little but its key. Short keys would all fit the least memory that RocksDB needs.
   */
  private static final int KEY_LETTERS = 64;

  private final boolean randomDelays;

  private Timers(int keys, boolean randomDelays) {
    super(keys);
    this.randomDelays = randomDelays;
  }

  /** Timers with one delay, as timeouts have, so that each is later than all before it. */
  static Timers inOrder(int keys) {
    return new Timers(keys, false);
  }

  /** Timers with any delay up to twice that, so that they land anywhere in the queue. */
  static Timers atRandom(int keys) {
    return new Timers(keys, true);
  }

  @Override
  int keyLetters() {
    return KEY_LETTERS;
  }

  @Override
  boolean usesEventTime() {
    return true;
  }

  @Override
  void declare(RuntimeContext context) {}

  @Override
  void fill(Access access, TimerService timers) {
    // In the long run, the time that a pending timer has left is the lesser of two random delays.
    long left = randomDelays ? Math.min(delay(access.step), delay(~access.step)) : access.step;
    timers.registerEventTimeTimer(EventTime.timestamp(keys + left, access.step));
  }

  @Override
  void access(Access access, TimerService timers) {
    long delay = randomDelays ? delay(access.step) : keys;
    timers.registerEventTimeTimer(EventTime.timestamp(access.step + delay, access.step));
  }

  @Override
  public void onTimer(long timestamp, OnTimerContext context, Collector<Void> out) {
    checksum.add(timestamp + context.getCurrentKey().hashCode());
  }

  private long delay(long seed) {
    // Keys are spelled from scrambled numbers too, and must not go together with their delays.
    return Math.multiplyHigh(Words.scramble(Words.scramble(seed)) >>> 1, 4L * keys);
  }
}
