package io.spillway.heap;

import com.sun.management.GarbageCollectionNotificationInfo;
import io.spillway.bridge.NativeLog;
import io.spillway.bridge.NativeMonitor;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import javax.management.ListenerNotFoundException;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.openmbean.CompositeData;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the JVM's memory and collector beans, on a schedule and after every collection, and hands
 * the readings to Rust. One monitor serves all backends and sinks, and it goes when the last one
 * closes.
 */
@Internal
public final class HeapStatusMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(HeapStatusMonitor.class);
  private static final long LOG_DRAIN_INTERVAL_MS = 100;

  /** A prime, so that samples do not keep step with a job's timers. */
  private static final long SAMPLE_INTERVAL_MS = 11;

  private static @Nullable HeapStatusMonitor running;

  private final HeapBeans beans = new HeapBeans();
  private final OldGenCanary canary = new OldGenCanary();
  private final NativeMonitor engine =
      new NativeMonitor(beans.maxBytes(), beans.tenuredMaxBytes(), beans.usedBytes());
  private final Neighbours neighbours = new Neighbours(engine);
  private final ScheduledThreadPoolExecutor scheduler =
      new ScheduledThreadPoolExecutor(1, task -> newThread(task, "spillway-heap-monitor"));
  private final Thread shutdownHook = newThread(scheduler::shutdownNow, "spillway-shutdown");

  /** Native code that ran on the JVM's own thread could keep the library from being unloaded. */
  private final NotificationListener listener =
      (notification, handback) -> scheduler.execute(() -> collected(notification));

  /** Changed under the class's lock, as are the next two fields. */
  private final List<Lease> leases = new CopyOnWriteArrayList<>();

  private @Nullable ScheduledFuture<?> periodicCheck;
  private long checkIntervalMs;

  private HeapStatusMonitor() {}

  /** Starts the monitor unless it runs. It checks as often as its most demanding lease asks. */
  public static synchronized Lease acquire(long checkIntervalMs) {
    if (running == null) {
      HeapStatusMonitor monitor = new HeapStatusMonitor();
      monitor.start();
      running = monitor;
    }
    Lease lease = running.new Lease(checkIntervalMs);
    running.leases.add(lease);
    running.scheduleChecks();
    return lease;
  }

  private static synchronized void release(HeapStatusMonitor monitor, Lease lease) {
    if (!monitor.leases.remove(lease)) {
      return;
    }
    if (monitor.leases.isEmpty()) {
      running = null;
      monitor.stop();
    } else {
      monitor.scheduleChecks();
    }
    NativeLog.drain();
  }

  private void start() {
    Runtime.getRuntime().addShutdownHook(shutdownHook);
    scheduler.setRemoveOnCancelPolicy(true);
    // Work that is scheduled while the JVM shuts down is of no use to anyone.
    scheduler.setRejectedExecutionHandler((task, executor) -> {});
    neighbours.join();
    ScheduledFuture<?> unused = repeat(NativeLog::drain, LOG_DRAIN_INTERVAL_MS);
    unused = repeat(neighbours::meet, Neighbours.INTERVAL_MS);
    unused = repeat(() -> leases.forEach(lease -> lease.sampler.run()), SAMPLE_INTERVAL_MS);
    for (NotificationEmitter emitter : emitters()) {
      emitter.addNotificationListener(listener, null, null);
    }
  }

  private void stop() {
    scheduler.shutdownNow();
    neighbours.leave();
    engine.close();
    try {
      for (NotificationEmitter emitter : emitters()) {
        emitter.removeNotificationListener(listener);
      }
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (ListenerNotFoundException | IllegalStateException e) {
      LOG.debug("The JVM is shutting down, or has dropped the monitor's listener.", e);
    }
  }

  private void scheduleChecks() {
    long shortestMs =
        leases.stream().mapToLong(lease -> lease.wantedIntervalMs).min().orElseThrow();
    if (shortestMs != checkIntervalMs) {
      if (periodicCheck != null) {
        periodicCheck.cancel(false);
      }
      checkIntervalMs = shortestMs;
      periodicCheck = repeat(this::check, shortestMs);
    }
  }

  private void check() {
    engine.check(System.currentTimeMillis(), beans.usedBytes(), beans.maxBytes(), beans.collectors);
  }

  private void collected(Notification notification) {
    if (notification
        .getType()
        .equals(GarbageCollectionNotificationInfo.GARBAGE_COLLECTION_NOTIFICATION)) {
      GarbageCollectionNotificationInfo collection =
          GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
      long usedBytes = beans.usedBytesAfter(collection);
      engine.collected(
          collection, usedBytes, usedBytes > 0 && canary.markingEnded(), beans.hasGenerations());
    }
  }

  /** A failed run, even for want of memory, must not end the series. */
  private ScheduledFuture<?> repeat(Runnable task, long intervalMs) {
    Runnable guarded =
        () -> {
          try {
            task.run();
          } catch (RuntimeException | OutOfMemoryError e) {
            LOG.warn("A periodic task of Spillway's heap monitor failed, and will run again.", e);
          }
        };
    return scheduler.scheduleWithFixedDelay(guarded, intervalMs, intervalMs, TimeUnit.MILLISECONDS);
  }

  private List<NotificationEmitter> emitters() {
    return beans.collectors.stream()
        .filter(NotificationEmitter.class::isInstance)
        .map(NotificationEmitter.class::cast)
        .collect(Collectors.toList());
  }

  /** The thread outlives the task that starts it, so it takes nothing over from that task. */
  private static Thread newThread(Runnable task, String name) {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    Thread thread = new Thread(root, task, name, 0, false);
    thread.setDaemon(true);
    thread.setContextClassLoader(null);
    return thread;
  }

  /** One backend's or sink's use of the monitor. */
  public final class Lease implements AutoCloseable {
    private final long wantedIntervalMs;
    private volatile Runnable sampler = () -> {};

    private Lease(long wantedIntervalMs) {
      this.wantedIntervalMs = wantedIntervalMs;
    }

    public NativeMonitor engine() {
      return engine;
    }

    public long heapMaxBytes() {
      return beans.maxBytes();
    }

    public String collectorNames() {
      return beans.collectorNames();
    }

    /** Has the monitor's thread run this about a hundred times a second, until the lease ends. */
    public void sampleWith(Runnable newSampler) {
      sampler = newSampler;
    }

    /** Runs a short task on the monitor's thread. */
    public ScheduledFuture<?> schedule(Runnable task, long delayNanos) {
      return scheduler.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void close() {
      release(HeapStatusMonitor.this, this);
    }
  }
}
