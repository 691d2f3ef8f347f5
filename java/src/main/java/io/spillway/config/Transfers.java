package io.spillway.config;

import java.time.Duration;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;

/** What Flink's settings allow the uploads and downloads of checkpoints. */
@Internal
public final class Transfers {
  private static final int UPLOAD_STREAMS = 4;
  private static final int DOWNLOAD_STREAMS = 8;
  private static final Pattern CONNECTION_TIMEOUT = Pattern.compile("fs\\..+\\.limit\\.timeout");

  public final int uploadStreams;
  public final int downloadStreams;

  /** How long a checkpoint waits to hear what has become of earlier ones. */
  public final Duration patience;

  /**
   * Each stream is opened, used and closed without waiting for another, so any limit on connections
   * only makes them queue. But a stream that queues behind its own subtask's may run out of time.
   */
  public Transfers(Configuration job, Configuration taskManager) {
    boolean mayTimeOut =
        taskManager.toMap().entrySet().stream()
            .anyMatch(
                each ->
                    CONNECTION_TIMEOUT.matcher(each.getKey()).matches()
                        && !each.getValue().equals("0"));
    uploadStreams = mayTimeOut ? 1 : UPLOAD_STREAMS;
    downloadStreams = mayTimeOut ? 1 : DOWNLOAD_STREAMS;
    ConfigOption<Duration> timeout = CheckpointingOptions.CHECKPOINTING_TIMEOUT;
    patience = job.getOptional(timeout).orElseGet(() -> taskManager.get(timeout)).dividedBy(10);
  }
}
