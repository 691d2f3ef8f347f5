package io.spillway.metrics;

import static java.util.Objects.requireNonNull;

import io.spillway.bridge.NativeInsight;
import io.spillway.codec.KeyNames;
import io.spillway.codec.KeyText;
import io.spillway.config.Disks;
import io.spillway.config.Settings;
import io.spillway.table.AccessCounters;
import io.spillway.table.StateTable;
import io.spillway.table.TableRegistry;
import io.spillway.table.Tiers;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * Surveys a backend once a second, and looks for its largest keys in between. Both take turns on
 * the task thread, and together at most a fixed share of its time.
 */
@Internal
public final class Surveyor {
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
  private final LargestKeyScan largest;
  private final TableRegistry tables;
  private final TimeSampler time;
  private final Map<StateTable<?>, KeyText> keyTexts = new HashMap<>();
  private @Nullable TaskFacts task;
  private @Nullable Gauges gauges;
  private long creditNanos = MAX_CREDIT_NANOS;
  private long creditedAtNanos = System.nanoTime();
  private long surveyedAtNanos = creditedAtNanos;
  private boolean wantsPlan;

  public Surveyor(Tiers tiers, TableRegistry tables, Disks disks, Settings.Observation settings) {
    this.tables = tables;
    this.tiers = tiers;
    this.insight = new NativeInsight(tiers.store);
    this.time = new TimeSampler(tiers.store.activity);
    this.disks = disks;
    this.settings = settings;
    this.largest = new LargestKeyScan(tables, insight, tiers.groups());
  }

  /** Registers the gauges. Nothing is surveyed before. */
  public void start(MetricGroup operator, KeyNames names, TaskFacts facts) {
    synchronized (tiers) {
      task = facts;
      gauges = new Gauges(operator, settings, names, tiers::figures, survey());
    }
  }

  /** Another thread calls this at steady intervals. */
  public void sampleTime() {
    time.sample();
  }

  /** See {@link Tiers.Listener#sampleKey}. The key is null if it cannot be serialized. */
  public int sampleKey(int state, Supplier<@Nullable DataOutputSerializer> key, int accesses) {
    synchronized (tiers) {
      DataOutputSerializer bytes = settings.hasInsights ? key.get() : null;
      return bytes == null ? UNSAMPLED_GAP : insight.sampleKey(state, bytes, accesses);
    }
  }

  /** Needs the lock of {@link Tiers}. */
  public void runSlice() {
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
      if (wantsPlan && largest.canPlan()) {
        wantsPlan = false;
        largest.plan();
      }
    } while (largest.step() && System.nanoTime() - startNanos < creditNanos);
    creditNanos = Math.max(creditNanos - (System.nanoTime() - startNanos), -MAX_DEBT_NANOS);
  }

  private Survey survey() {
    LongStream.Builder counts = LongStream.builder().add(time.samples());
    requireNonNull(task).row().forEach(counts);
    tables
        .states()
        .forEach(
            (state, heap) -> {
              counts.add(state.state).add(state.lastState).add(heap.bytes()).add(heap.entries());
              counts.add(state.lookups()).add(state.misses).add(state.blindMisses);
              counts.add(state.writtenBytes).add(state.readBytes);
              time.samplesOf(state.state).forEach(counts);
            });
    long freeDiskBytes = tiers.figures().engine.fileBytes > 0 ? disks.usableBytes() : NOT_READ;
    Set<AccessCounters> states = tables.states().keySet();
    String[] names = states.stream().map(state -> state.name).toArray(String[]::new);
    return new Survey(
        insight.survey(names, counts.build().toArray(), freeDiskBytes),
        fields ->
            states.stream().map(state -> figuresOf(state, fields)).collect(Collectors.toList()));
  }

  private StateFigures figuresOf(AccessCounters state, LongBuffer fields) {
    StateTable<?> table = settings.showsKeys ? tables.table(state.state) : null;
    KeyText text =
        table == null
            ? null
            : keyTexts.computeIfAbsent(
                table,
                it ->
                    new KeyText(
                        it.codec.keys.keys.serializer, it.codec.keys.namespaces.serializer));
    return new StateFigures(
        state,
        new Ranking(state.name, insight.rankedKeys(state.state, true), text),
        new Ranking(state.name, insight.rankedKeys(state.state, false), text),
        fields);
  }
}
