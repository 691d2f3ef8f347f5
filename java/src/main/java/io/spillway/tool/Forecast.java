package io.spillway.tool;

import static java.util.Objects.requireNonNull;

import io.spillway.SpillableOptions;
import io.spillway.format.StoredState;
import io.spillway.limits.Limit;
import io.spillway.size.Sizes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;

/**
 * What a snapshot's keyed state would take on the fullest TaskManager of a job on Spillway, at the
 * snapshot's parallelism. A slot is taken to have one subtask of each operator.
 */
final class Forecast {
  /** About what a TaskManager keeps on its heap for itself. */
  private static final long FLINK_HEAP_BYTES = 48 << 20;

  /**
   * State of over this many times the budget leaves most of it unused, unless some keys are hot.
   */
  private static final int MAX_BUDGETS = 4;

  private static final long MAX_PORTABLE_LIST_BYTES = Integer.MAX_VALUE;

  final int slots;
  final long heapSize;
  final long managedSize;

  /** The heap that state may take, and what it is expected to. */
  final long budgetBytes;

  final long heapBytes;
  final long managedBytes;
  final long diskBytes;

  /** Disk for copies of RocksDB's files, while the job starts. */
  final long downloadBytes;

  /** Limits that are in the way, as sentences. */
  final List<String> obstacles = new ArrayList<>();

  Forecast(List<OperatorSizes> operators, Request request, Configuration settings) throws Failure {
    slots = request.slots > 0 ? request.slots : settings.get(TaskManagerOptions.NUM_TASK_SLOTS);
    TaskExecutorProcessSpec derived =
        request.memory == null ? null : derive(request.memory, settings);
    heapSize =
        request.heap != null
            ? MemorySize.parseBytes(request.heap)
            : requireNonNull(derived).getJvmHeapMemorySize().getBytes();
    managedSize =
        request.managed != null
            ? MemorySize.parseBytes(request.managed)
            : requireNonNull(derived).getManagedMemorySize().getBytes();
    budgetBytes =
        Math.max(
            0,
            (long) (heapSize * settings.get(SpillableOptions.SPILL_THRESHOLD)) - FLINK_HEAP_BYTES);

    List<Footprint> fullest = fullestSlots(operators);
    long asObjects = fullest.stream().mapToLong(slot -> slot.heapBytes).sum();
    heapBytes = Math.min(asObjects, budgetBytes);
    double spilledShare =
        asObjects / MAX_BUDGETS > budgetBytes ? 1 : 1 - (double) heapBytes / Math.max(1, asObjects);
    long inMemory = 0;
    long inFiles = 0;
    for (Footprint slot : fullest) {
      long spilled = (long) (slot.storeBytes * spilledShare);
      inMemory += Math.min(spilled, managedSize / slots);
      inFiles += Math.max(0, spilled - managedSize / slots);
    }
    managedBytes = inMemory;
    diskBytes = inFiles;
    downloadBytes =
        slots * operators.stream().mapToLong(sizes -> sizes.downloadBytes).max().orElse(0);
    findObstacles(operators, settings);
  }

  private List<Footprint> fullestSlots(List<OperatorSizes> operators) {
    List<Footprint> all = new ArrayList<>();
    for (OperatorSizes operator : operators) {
      for (int subtask = 0; subtask < operator.footprints.size(); subtask++) {
        if (subtask == all.size()) {
          all.add(new Footprint());
        }
        all.get(subtask).add(operator.footprints.get(subtask));
      }
    }
    all.sort(Comparator.comparingLong(slot -> -slot.storeBytes));
    return all.subList(0, Math.min(slots, all.size()));
  }

  private void findObstacles(List<OperatorSizes> operators, Configuration settings) {
    for (OperatorSizes operator : operators) {
      for (StateSizes state : operator.states()) {
        String subject =
            "State '" + state.state.name + "' of " + Snapshot.titleOf(operator.operator) + " has ";
        if (state.longestKeyBytes > Limit.KEY.maxBytes) {
          obstacles.add(
              subject
                  + "a key of "
                  + Sizes.format(state.longestKeyBytes)
                  + ", and the limit is 16 MiB.");
        }
        // Reading a value takes room for its bytes twice, and for its objects.
        if (state.longestValueBytes > Math.min(Limit.VALUE.maxBytes, heapSize / 4)) {
          obstacles.add(
              subject
                  + "a value of "
                  + Sizes.format(state.longestValueBytes)
                  + ". A value must be under 1 GB, and under a quarter of the heap.");
        }
        long listBytes = state.state.kind == StoredState.Kind.LIST ? state.longestEntryBytes : 0;
        String list = subject + "a list of " + Sizes.format(listBytes) + ". ";
        if (listBytes > heapSize / 2 / slots
            && operator.formats.contains(KeyedState.Format.ROCKSDB)) {
          obstacles.add(list + "RocksDB hands it over whole, so the takeover may run out of heap.");
        } else if (listBytes > Math.min(MAX_PORTABLE_LIST_BYTES, heapSize / 8)) {
          obstacles.add(
              list
                  + "The job will run, but takes no canonical savepoint with a list of over an"
                  + " eighth of the heap.");
        }
      }
    }
    settings
        .getOptional(SpillableOptions.DISK_QUOTA)
        .filter(quota -> quota.getBytes() < diskBytes + downloadBytes)
        .ifPresent(
            quota ->
                obstacles.add(
                    "The disk that it needs is over " + SpillableOptions.DISK_QUOTA.key() + "."));
  }

  /** Splits a process's memory as Flink would, by the distribution's other settings. */
  private static TaskExecutorProcessSpec derive(String memory, Configuration settings)
      throws Failure {
    Configuration sized = new Configuration(settings);
    sized.removeConfig(TaskManagerOptions.TOTAL_FLINK_MEMORY);
    sized.set(TaskManagerOptions.TOTAL_PROCESS_MEMORY, MemorySize.parse(memory));
    try {
      return TaskExecutorProcessUtils.processSpecFromConfig(sized);
    } catch (IllegalConfigurationException | IllegalArgumentException e) {
      throw new Failure(
          Failure.MISUSED,
          "Flink cannot divide --memory="
              + memory
              + " by its settings: "
              + e.getMessage()
              + " Give --heap and --managed instead.");
    }
  }
}
