package io.spillway.heap;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.LongSupplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * How many bytes the current thread has allocated so far. It stands still on a JVM that does not
 * count them.
 */
@Internal
public final class ThreadAllocation implements LongSupplier {
  private final @Nullable ThreadMXBean threads;

  public ThreadAllocation() {
    ThreadMXBean bean = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    threads = bean != null && bean.isThreadAllocatedMemorySupported() ? bean : null;
  }

  @Override
  public long getAsLong() {
    return threads == null ? 0 : threads.getThreadAllocatedBytes(Thread.currentThread().getId());
  }
}
