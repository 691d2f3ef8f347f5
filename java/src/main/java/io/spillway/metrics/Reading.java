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

  final Figures figures;
  final Survey survey;

  /** Null for the whole backend. */
  private final @Nullable StateFigures state;

  private final KeyNames names;
  private final boolean showsKeys;

  Reading(
      Figures figures,
      Survey survey,
      @Nullable StateFigures state,
      KeyNames names,
      boolean showsKeys) {
    this.names = names;
    this.figures = figures;
    this.survey = survey;
    this.state = state;
    this.showsKeys = showsKeys;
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

  private String describe(Function<StateFigures, Ranking> ranking, DoubleFunction<String> unit) {
    return states().stream()
        .map(ranking)
        .filter(keys -> keys.top() > 0)
        .sorted(Comparator.comparingDouble(Ranking::top).reversed())
        .limit(LISTED_STATES)
        .map(keys -> keys.describe(names, showsKeys, unit))
        .collect(Collectors.joining("; "));
  }

  private List<StateFigures> states() {
    return state == null ? survey.states : List.of(state);
  }
}
