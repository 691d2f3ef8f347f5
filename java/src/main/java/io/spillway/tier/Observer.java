package io.spillway.tier;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

import io.spillway.bridge.NativeInsight;
import io.spillway.config.Disks;
import io.spillway.config.Settings;
import io.spillway.hot.HotTable;
import io.spillway.metrics.Gauges;
import io.spillway.metrics.StateFigures;
import io.spillway.metrics.Survey;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * Surveys a backend once a second, and runs the census in between. Both take turns on the task
 * thread, and together at most a fixed share of its time.
 */
@Internal
public final class Observer {
  private static final long SURVEY_INTERVAL_NANOS = 1_000_000_000;
  private static final long TIME_DIVISOR = 200;
  private static final long MAX_CREDIT_NANOS = 1_000_000;

  /** A pause of the JVM or a slow disk must not stop the metrics for minutes. */
  private static final long MAX_DEBT_NANOS = 5 * SURVEY_INTERVAL_NANOS / TIME_DIVISOR;

  private static final int UNSAMPLED_GAP = 1 << 20;
  private static final long NOT_READ = -1;

  private final Tiers tiers;
  private final NativeInsight insight;
  private final Disks disks;
  private final Settings.Observation settings;
  private final Census census;
  private final List<Traffic> states = new ArrayList<>();
  private @Nullable Gauges gauges;
  private long creditNanos = MAX_CREDIT_NANOS;
  private long creditedAtNanos = System.nanoTime();
  private long surveyedAtNanos = creditedAtNanos;
  private boolean wantsPlan;

  Observer(Tiers tiers, Disks disks, Settings.Observation settings) {
    this.tiers = tiers;
    this.insight = new NativeInsight(tiers.store);
    this.disks = disks;
    this.settings = settings;
    this.census = new Census(tiers, insight);
  }

  /** Registers the gauges. Nothing is surveyed before. */
  public void start(MetricGroup operator) {
    synchronized (tiers) {
      gauges = new Gauges(operator, settings, tiers::figures, survey());
    }
  }

  Traffic follow(String name, int state, boolean isTimers) {
    Traffic traffic = new Traffic(name, state, isTimers);
    states.add(traffic);
    return traffic;
  }

  /** Adds the table of a state's parts, which must be the next to open after its entries'. */
  Traffic followParts(int table) {
    Traffic traffic = states.get(states.size() - 1);
    checkState(table == traffic.state + 1, "State '%s' has no table %s.", traffic.name, table);
    traffic.lastState = table;
    return traffic;
  }

  /** Takes the access at which the countdown of the table's traffic has ended. */
  void sample(StateTable<?> table, Object key, Object namespace) {
    Traffic traffic = table.traffic;
    int gap = UNSAMPLED_GAP;
    if (settings.hasInsights) {
      synchronized (tiers) {
        DataOutputSerializer bytes = table.cold.tryKey(key, namespace);
        gap = bytes == null ? gap : insight.sampleKey(traffic.state, bytes, traffic.sampleGap());
      }
    }
    traffic.nextSampleAfter(gap);
  }

  /** Needs the lock of {@link Tiers}. */
  void runSlice() {
    long startNanos = System.nanoTime();
    creditNanos =
        Math.min(creditNanos + (startNanos - creditedAtNanos) / TIME_DIVISOR, MAX_CREDIT_NANOS);
    creditedAtNanos = startNanos;
    if (creditNanos <= 0 || gauges == null) {
      return;
    }
    if (startNanos - surveyedAtNanos >= SURVEY_INTERVAL_NANOS) {
      surveyedAtNanos = startNanos;
      gauges.publish(survey());
      wantsPlan = settings.hasInsights;
    }
    do {
      if (wantsPlan && census.canPlan()) {
        wantsPlan = false;
        census.plan(states);
      }
    } while (census.step() && System.nanoTime() - startNanos < creditNanos);
    creditNanos = Math.max(creditNanos - (System.nanoTime() - startNanos), -MAX_DEBT_NANOS);
  }

  private Survey survey() {
    LongStream.Builder counts = LongStream.builder();
    for (Traffic state : states) {
      List<HotTable> hot = new ArrayList<>();
      for (int table = state.state; table <= state.lastState; table++) {
        requireNonNull(tiers.hotStates.get(table)).forEachHotTable((each, group) -> hot.add(each));
      }
      state.writeRow(hot, counts);
    }
    long freeDiskBytes = tiers.figures().engine.fileBytes > 0 ? disks.usableBytes() : NOT_READ;
    LongBuffer fields = LongBuffer.wrap(insight.survey(counts.build().toArray(), freeDiskBytes));
    List<StateFigures> figures = new ArrayList<>();
    for (Traffic state : states) {
      byte[] hottest = insight.rankedKeys(state.state, true);
      byte[] largest = insight.rankedKeys(state.state, false);
      figures.add(
          new StateFigures(
              state.name, state.isTimers, state.expiredBytes, hottest, largest, fields));
    }
    return new Survey(figures, fields);
  }
}
