package io.spillway;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns a Flink that is too old into a clear message, ahead of any error from linking. */
final class FlinkVersionCheck {
  private static final Logger LOG = LoggerFactory.getLogger(FlinkVersionCheck.class);
  private static final Pattern RELEASE = Pattern.compile("(\\d{1,3})\\.(\\d{1,2})\\b.*");
  private static final int OLDEST = 1_20;
  private static final int NEWEST = 2_03;
  private static final String SUPPORTED = "Spillway supports Flink 1.20 to 2.3, and this is Flink ";
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private FlinkVersionCheck() {}

  /** A newer Flink may well work, and a vendor's own numbering cannot be judged. */
  static void require(String version) {
    Matcher parts = RELEASE.matcher(version);
    if (!parts.matches()) {
      return;
    }
    int release = 100 * Integer.parseInt(parts.group(1)) + Integer.parseInt(parts.group(2));
    if (release < OLDEST) {
      throw new IllegalConfigurationException(
          SUPPORTED
              + version
              + ". Upgrade Flink, or set state.backend.type to hashmap or rocksdb.");
    }
    if (release > NEWEST && !WARNED.getAndSet(true)) {
      LOG.warn("{}{}. Test the job well, or upgrade Spillway.", SUPPORTED, version);
    }
  }
}
