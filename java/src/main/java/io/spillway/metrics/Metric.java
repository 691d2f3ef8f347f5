package io.spillway.metrics;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** A gauge. The names are public, and the manual's table is made from this list. */
final class Metric {
  static final List<Metric> ALL =
      List.of(
          perOperator(
              "bottleneck",
              "Text: what holds the task back: `none`, `heap`, `managed memory`, `page cache`,"
                  + " `disk`, `serializer`, `hot key` or `accesses`",
              it -> it.survey.bottleneck),
          perOperator("advice", "Text: why, and what to change", it -> it.survey.advice),
          perOperator(
              "advisedSpeedUp",
              "How many times as fast that change should make the task. It is 1 if nothing is"
                  + " promised",
              it -> it.survey.advisedSpeedUp),
          alsoPerState(
              "timeShare",
              "The share of the task's time that state takes, from 0 to 1. The next five add up to"
                  + " it",
              it -> it.rates().time),
          alsoPerState(
              "heapTimeShare",
              "The share in state calls, but for the four below",
              it -> it.rates().heapTime),
          alsoPerState(
              "serializerTimeShare",
              "The share in serializers, which also copy objects",
              it -> it.rates().serializerTime),
          alsoPerState(
              "storeTimeShare",
              "The share in finding, compressing and cleaning spilled records, in managed memory or"
                  + " the page cache",
              it -> it.rates().storeTime),
          alsoPerState(
              "diskTimeShare",
              "The share in writing spill files, and in waiting for the disk",
              it -> it.rates().diskTime),
          alsoPerState(
              "moveTimeShare",
              "The share in choosing and weighing the entries that spill, load or expire",
              it -> it.rates().moveTime),
          perOperator(
              "busiestStates",
              "Text: the time and the size of the five states that take most time",
              Reading::busiestStates),
          alsoPerState(
              "heapBytes",
              "Estimated heap that state and timers take",
              it -> it.either(all -> all.heapBytes, state -> state.heapBytes)),
          alsoPerState(
              "heapEntries",
              "Entries and timers on the heap",
              it -> it.either(all -> all.heapEntries, state -> state.heapEntries)),
          alsoPerState(
              "spilledBytes",
              "Size of the live records in managed memory and files, before compression. A state's"
                  + " own figure leaves out the second copy of its split maps' keys",
              it -> it.either(all -> all.engine.spilledBytes, state -> state.spilledBytes)),
          alsoPerState(
              "spilledEntries",
              "Entries and timers in managed memory and files. Each element of a split map and each"
                  + " chunk of a split list counts too",
              it -> it.either(all -> all.engine.spilledEntries, state -> state.spilledEntries)),
          perOperator(
              "heapTimers",
              "Timers on the heap",
              it -> it.sum(state -> state.isTimers ? state.heapEntries : 0)),
          perOperator(
              "spilledTimers",
              "Timers in managed memory and files",
              it -> it.sum(state -> state.isTimers ? state.spilledEntries : 0)),
          perOperator(
              "managedMemoryBytes",
              "Managed memory in use, for the index, records and bookkeeping",
              it -> it.figures.engine.memoryBytes),
          perOperator(
              "indexBytes",
              "Size of the index of spilled keys and timers, including what has overflowed to"
                  + " files",
              it -> it.figures.engine.indexBytes),
          perOperator(
              "fileBytes",
              "Bytes in spill files, including garbage",
              it -> it.figures.engine.fileBytes),
          perOperator(
              "garbageBytes",
              "Replaced and deleted records in managed memory and files. Cleaning keeps them below"
                  + " about `spilledBytes`",
              it -> it.figures.engine.garbageBytes),
          alsoPerState(
              "expiredBytes",
              "Expired state that the last complete TTL sweep found and removed, in either tier",
              it -> it.sum(state -> state.expiredBytes)),
          alsoPerState(
              "accessesPerSecond",
              "Reads and writes of entries, and timers added or deleted",
              it -> it.rates().accesses),
          alsoPerState(
              "hitRate",
              "The share of those that the heap served, from 0 to 1",
              it -> it.rates().hitRate),
          alsoPerState(
              "spillBytesPerSecond",
              "Serialized to the store: evictions, and writes of spilled entries",
              it -> it.rates().spillBytes),
          alsoPerState(
              "loadBytesPerSecond",
              "Read back from the store: loads, and reads of spilled entries",
              it -> it.rates().loadBytes),
          perOperator(
              "managedMemoryReads",
              "Reads so far that found a record in managed memory",
              it -> it.figures.engine.memoryReads),
          perOperator(
              "fileReads",
              "Reads so far that found a record in a file",
              it -> it.figures.engine.fileReads),
          perOperator(
              "moveTimeMs",
              "Time so far that the task has spent moving state off the heap and back in bulk",
              it -> TimeUnit.NANOSECONDS.toMillis(it.figures.moveNanos)),
          perOperator(
              "heapBudgetBytes",
              "Heap that the state of all the TaskManager's tasks may take together",
              it -> it.figures.engine.heapBudgetBytes),
          perOperator(
              "heapBudgetCause",
              "What last cut that budget: 0 heap usage, also once it has grown back; 1 mean GC"
                  + " time; 2 a long pause; 3 erratic pauses; 4 the share of time in pauses; 5 a"
                  + " collector that fell behind; 6 large objects",
              it -> it.figures.engine.heapBudgetCause),
          perOperator("heapBudgetReason", "Text: the same in words", it -> it.survey.budgetReason),
          perOperator(
              "secondsUntilDiskFull",
              "Until the disks under `dirs` or `disk-quota` are full, at the pace of about the last"
                  + " five minutes. -1 if they are not filling, or the task has no spill files",
              it -> it.survey.secondsUntilFull),
          perOperator(
              "extraHeapBytesFor90PercentHits",
              "How much larger the heap would have to be for a hit rate of 0.9",
              it -> it.survey.extraHeapBytesFor90),
          perOperator(
              "extraHeapBytesFor97PercentHits",
              "The same for 0.97",
              it -> it.survey.extraHeapBytesFor97),
          perOperator(
              "extraHeapBytesForAllState",
              "The same for nothing to be spilled",
              it -> it.survey.extraHeapBytesForAll),
          alsoPerState(
              "hottestKeyShare",
              "The hottest key's share of its state's accesses, from 0 to 1. An operator gives that"
                  + " of its busiest state",
              Reading::hottestShareOfBusiestState),
          alsoPerState("largestKeyBytes", "The size of the largest key", Reading::largestKeyBytes),
          alsoPerState("hottestKeys", "Text: each state's five hottest keys", Reading::hottestKeys),
          alsoPerState(
              "largestKeys", "Text: each state's five largest keys", Reading::largestKeys));

  final String name;
  final String meaning;
  final boolean isPerState;
  final Function<Reading, Object> value;

  private Metric(String name, String meaning, boolean isPerState, Function<Reading, Object> value) {
    this.name = name;
    this.meaning = meaning;
    this.isPerState = isPerState;
    this.value = value;
  }

  private static Metric perOperator(String name, String meaning, Function<Reading, Object> value) {
    return new Metric(name, meaning, false, value);
  }

  private static Metric alsoPerState(String name, String meaning, Function<Reading, Object> value) {
    return new Metric(name, meaning, true, value);
  }
}
