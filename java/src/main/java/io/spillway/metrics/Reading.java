package io.spillway.metrics;

import io.spillway.codec.KeyNames;
import io.spillway.size.Sizes;
import io.spillway.table.Figures;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a gauge reads from: a whole backend, or one of its states. */
final class Reading {
  /** An operator's lists of keys name at most this many states. */
  private static final int LISTED_STATES = 10;

  private static final int BUSIEST_STATES = 5;

  final Figures figures;
  final Survey survey;

  /** Null for the whole backend. */
  private final @Nullable StateFigures state;

  private final KeyNames names;

  Reading(Figures figures, Survey survey, @Nullable StateFigures state, KeyNames names) {
    this.names = names;
    this.figures = figures;
    this.survey = survey;
    this.state = state;
  }

  Rates rates() {
    return state == null ? survey.rates : state.rates;
  }

  /** For the whole backend, the figures of the last report are fresher than the survey. */
  long either(ToLongFunction<Figures> ofBackend, ToLongFunction<StateFigures> ofState) {
    return state == null ? ofBackend.applyAsLong(figures) : ofState.applyAsLong(state);
  }

  long sum(ToLongFunction<StateFigures> ofState) {
    return states().stream().mapToLong(ofState).sum();
  }

  /** A state that is hardly used may well have one key. */
  double hottestShareOfBusiestState() {
    return states().stream()
        .filter(each -> !each.isTimers)
        .max(Comparator.comparingDouble(each -> each.rates.accesses))
        .map(busiest -> busiest.hottest.top())
        .orElse(0.0);
  }

  long largestKeyBytes() {
    return states().stream().mapToLong(each -> (long) each.largest.top()).max().orElse(0);
  }

  String hottestKeys() {
    return describe(each -> each.hottest, it -> String.format(Locale.ROOT, "%.1f%%", 100 * it));
  }

  String largestKeys() {
    return describe(each -> each.largest, bytes -> Sizes.format((long) bytes));
  }

  /** A line for each of the states that take most time, or else most room. */
  String busiestStates() {
    return states().stream()
        .sorted(
            Comparator.<StateFigures>comparingDouble(each -> -each.rates.time)
                .thenComparingLong(each -> -each.heapBytes - each.spilledBytes))
        .filter(each -> each.rates.time > 0 || each.heapEntries + each.spilledEntries > 0)
        .limit(BUSIEST_STATES)
        .map(
            each ->
                String.format(
                    Locale.ROOT,
                    "%s: %.0f%% of the time (heap %.0f, serializers %.0f, store %.0f, disk %.0f,"
                        + " moving %.0f), %s on the heap, %s spilled",
                    each.name,
                    100 * each.rates.time,
                    100 * each.rates.heapTime,
                    100 * each.rates.serializerTime,
                    100 * each.rates.storeTime,
                    100 * each.rates.diskTime,
                    100 * each.rates.moveTime,
                    Sizes.format(each.heapBytes),
                    Sizes.format(each.spilledBytes)))
        .collect(Collectors.joining("\n"));
  }

  private String describe(Function<StateFigures, Ranking> ranking, DoubleFunction<String> unit) {
    return states().stream()
        .map(ranking)
        .filter(keys -> keys.top() > 0)
        .sorted(Comparator.comparingDouble(Ranking::top).reversed())
        .limit(LISTED_STATES)
        .map(keys -> keys.describe(names, unit))
        .collect(Collectors.joining("; "));
  }

  private List<StateFigures> states() {
    return state == null ? survey.states : List.of(state);
  }
}
