package io.spillway.heap;

import io.spillway.bridge.NativeMonitor;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.StandardMBean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one budget of those that Spillway has in several class loaders, as it does when jobs bring
 * the jar with them. They share no classes, so each shows its sums in the JVM's MBean server.
 */
final class Neighbours {
  /** Neighbours can pass the budget by what they add in twice this time. */
  static final long INTERVAL_MS = 20;

  private static final Logger LOG = LoggerFactory.getLogger(Neighbours.class);

  /** Other versions of Spillway look for this name. */
  private static final String NAME = "io.spillway:type=HeapShare,layout=1,id=";

  private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
  private final ObjectName own = name(UUID.randomUUID().toString());
  private final ObjectName all = name("*");
  private final NativeMonitor engine;
  private volatile long[] summary = {};

  Neighbours(NativeMonitor engine) {
    this.engine = engine;
  }

  void join() {
    try {
      Supplier<long[]> share = () -> summary;
      server.registerMBean(new StandardMBean(share, supplierType()), own);
    } catch (JMException e) {
      LOG.warn("Jobs with a Spillway jar of their own will not see this job's use of the heap.", e);
    }
    meet();
  }

  void meet() {
    LongStream.Builder others = LongStream.builder();
    for (ObjectName name : server.queryNames(all, null)) {
      try {
        if (!name.equals(own)) {
          Arrays.stream((long[]) server.invoke(name, "get", null, null)).forEach(others);
        }
      } catch (JMException e) {
        LOG.debug("A neighbour has just left.", e);
      }
    }
    summary = engine.meet(others.build().toArray());
  }

  void leave() {
    try {
      server.unregisterMBean(own);
    } catch (JMException e) {
      LOG.debug("This budget's share was not on show.", e);
    }
  }

  /** An interface of the JDK's, since the server caches what it learns of one. */
  @SuppressWarnings("unchecked")
  private static Class<Supplier<long[]>> supplierType() {
    return (Class<Supplier<long[]>>) (Class<?>) Supplier.class;
  }

  private static ObjectName name(String id) {
    try {
      return new ObjectName(NAME + id);
    } catch (JMException e) {
      throw new IllegalArgumentException(id, e);
    }
  }
}
