package io.spillway.bridge;

import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries Rust's log lines to SLF4J. They wait in a bounded queue until they are drained. */
@Internal
public final class NativeLog {
  private static final Logger LOG = LoggerFactory.getLogger("io.spillway.engine");

  private NativeLog() {}

  static void start() {
    Native.startLog(LOG.isDebugEnabled());
  }

  /** Any thread may call this. The lock keeps the lines in order. */
  public static synchronized void drain() {
    for (String line = Native.nextLogLine(); line != null; line = Native.nextLogLine()) {
      String text = line.substring(line.indexOf(' ') + 1);
      if (line.startsWith("WARN") || line.startsWith("ERROR")) {
        LOG.warn(text);
      } else if (line.startsWith("INFO")) {
        LOG.info(text);
      } else {
        LOG.debug(text);
      }
    }
  }
}
