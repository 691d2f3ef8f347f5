package io.spillway.keyed;

import io.spillway.bridge.NativeLibrary;
import io.spillway.bridge.NativeMemory;
import io.spillway.bridge.NativeStore;
import io.spillway.config.Disks;
import io.spillway.config.Settings;
import io.spillway.heap.HeapStatusMonitor;
import io.spillway.heap.ThreadAllocation;
import io.spillway.restore.Space;
import io.spillway.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.function.LongSupplier;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.runtime.memory.OpaqueMemoryResource;
import org.apache.flink.runtime.state.StateBackend;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a keyed backend takes from its TaskManager: library, directories, memory and monitor. */
final class TaskResources implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TaskResources.class);
  private static final String MEMORY_NAME = "spillway-store";

  /** What a slot's stores use when it has no managed memory. */
  private static final long FALLBACK_MEMORY_BYTES = 32 << 20;

  /** Closed last to first. */
  private final ArrayDeque<AutoCloseable> acquired = new ArrayDeque<>();

  /** What log lines call the backend. */
  final String name;

  final Storage storage;
  final IdleWork idleWork;
  final Space space;

  /** Holds nothing if it fails. */
  TaskResources(Settings settings, StateBackend.KeyedStateBackendParameters<?> parameters)
      throws Exception {
    Environment environment = parameters.getEnv();
    Path scratch = environment.getTaskManagerInfo().getTmpWorkingDirectory().toPath();
    List<Path> dirs = createDirs(settings.dirs.isEmpty() ? List.of(scratch) : settings.dirs);
    NativeLibrary.load(scratch);
    name =
        environment.getTaskInfo().getTaskNameWithSubtasks()
            + " ["
            + parameters.getOperatorIdentifier()
            + "]";
    boolean complete = false;
    try {
      HeapStatusMonitor.Lease monitor =
          hold(HeapStatusMonitor.acquire(settings.triggers.checkIntervalMs));
      NativeMemory memory =
          hold(reserveMemory(environment.getMemoryManager(), parameters.getManagedMemoryFraction()))
              .getResourceHandle();
      boolean replays = settings.isRandom();
      long seed =
          replays
              ? parameters.getKeyGroupRange().getStartKeyGroup()
              : new SecureRandom().nextLong();
      NativeStore store =
          hold(new NativeStore(name, settings, dirs, memory, monitor.engine(), seed));
      Disks disks = new Disks(dirs);
      int groups = parameters.getKeyGroupRange().getNumberOfKeyGroups();
      LongSupplier nanos = replays ? new TickingClock() : System::nanoTime;
      LongSupplier allocatedBytes = replays ? () -> 0 : new ThreadAllocation();
      storage = hold(new Storage(store, groups, nanos, allocatedBytes, seed, disks, settings));
      monitor.sampleWith(storage.surveyor::sampleTime);
      idleWork = hold(new IdleWork(storage.upkeep, monitor));
      space =
          new Space(
              name, memory.budgetBytes(), disks, settings.diskQuotaBytes, settings.compresses);
      LOG.info(
          "Spillway started for {}: mode {}, heap budget {} MiB of a {} MiB heap (shared by all"
              + " tasks), managed memory {} MiB (shared by the slot), disk quota {}, directories"
              + " {}, collector {}",
          name,
          settings.mode.toLowerCase(Locale.ROOT),
          storage.tiers.figures().engine.heapBudgetBytes >> 20,
          monitor.heapMaxBytes() >> 20,
          memory.budgetBytes() >> 20,
          settings.diskQuotaBytes == Long.MAX_VALUE
              ? "none"
              : new MemorySize(settings.diskQuotaBytes),
          dirs,
          monitor.collectorNames());
      complete = true;
    } finally {
      if (!complete) {
        close();
      }
    }
  }

  /** Closes everything once, whatever fails. */
  @Override
  public void close() {
    for (AutoCloseable resource = acquired.poll(); resource != null; resource = acquired.poll()) {
      try {
        resource.close();
      } catch (Exception e) {
        LOG.warn("Spillway could not release {}.", resource, e);
      }
    }
  }

  private <T extends AutoCloseable> T hold(T resource) {
    acquired.push(resource);
    return resource;
  }

  private static List<Path> createDirs(List<Path> dirs) throws IOException {
    for (Path dir : dirs) {
      try {
        if (!Files.isDirectory(dir)) {
          Files.createDirectories(dir);
        }
      } catch (IOException e) {
        throw new IOException(
            "Spillway cannot create the directory "
                + dir
                + " for spill files ("
                + e
                + "). Create it for Flink's user,"
                + " or point state.backend.spillable.dirs at a writable directory.",
            e);
      }
    }
    return dirs;
  }

  private static OpaqueMemoryResource<NativeMemory> reserveMemory(
      MemoryManager manager, double fraction) throws Exception {
    if (fraction > 0 && manager.computeMemorySize(fraction) > 0) {
      return manager.getSharedMemoryResourceForManagedMemory(
          MEMORY_NAME, NativeMemory::new, fraction);
    }
    return manager.getExternalSharedMemoryResource(
        MEMORY_NAME + "-unmanaged", NativeMemory::new, FALLBACK_MEMORY_BYTES);
  }
}
