package io.spillway.conformance;

import java.util.List;
import java.util.SortedMap;
import java.util.SplittableRandom;

/**
 * Random operations on one state. Two correct backends that are given the same random numbers show
 * a script the same things, so no script may depend on an order that Flink leaves unspecified.
 */
interface Script {
  /** Processes one record and returns what it saw. */
  String step(Operator operator, Object key, SplittableRandom random) throws Exception;

  /** Goes over all keys, perhaps changing their state, and returns what it saw. */
  SortedMap<String, String> scan(Operator operator, SplittableRandom random) throws Exception;

  /** Returns everything in the state, without changing it. */
  SortedMap<String, String> contents(Operator operator) throws Exception;

  /** Lists and maps that are often large enough to be split. */
  static List<Script> bulky(boolean mutateInPlace) {
    return List.of(
        new ListScript<>("bulky string lists", Namespaces.TEXT, ValueType.BULKY_STRING, false),
        new ListScript<>(
            "bulky account lists", Namespaces.NONE, ValueType.BULKY_ACCOUNT, mutateInPlace),
        new MapScript<>("bulky string maps", Namespaces.NONE, ValueType.BULKY_STRING, false),
        new MapScript<>(
            "bulky account maps", Namespaces.TEXT, ValueType.BULKY_ACCOUNT, mutateInPlace));
  }

  /** A script for every kind of state, with and without namespaces. */
  static List<Script> all(boolean mutateInPlace) {
    return List.of(
        new ValueScript<>("integers", Namespaces.NONE, ValueType.INTEGER, false),
        new ValueScript<>("longs", Namespaces.TEXT, ValueType.LONG, false),
        new ValueScript<>("doubles", Namespaces.NONE, ValueType.DOUBLE, false),
        new ValueScript<>("strings", Namespaces.TEXT, ValueType.STRING, false),
        new ValueScript<>("accounts", Namespaces.NONE, ValueType.ACCOUNT, mutateInPlace),
        new ListScript<>("string lists", Namespaces.NONE, ValueType.STRING, false),
        new ListScript<>("account lists", Namespaces.TEXT, ValueType.ACCOUNT, mutateInPlace),
        new MapScript<>("long maps", Namespaces.TEXT, ValueType.LONG, false),
        new MapScript<>("account maps", Namespaces.NONE, ValueType.ACCOUNT, mutateInPlace),
        FoldScript.reducing("sums", Namespaces.NONE, ValueType.LONG, Long::sum),
        FoldScript.reducing("totals", Namespaces.TEXT, ValueType.ACCOUNT, Account::absorb),
        FoldScript.aggregating("deposits", Namespaces.TEXT),
        new TimerScript("timers", Namespaces.NONE),
        new TimerScript("window timers", Namespaces.TEXT));
  }
}
