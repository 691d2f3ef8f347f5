package io.spillway;

import java.io.Serializable;
import java.util.List;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/**
 * Sends the batches of a {@link BatchingSink}. Each subtask has a copy of its own.
 *
 * @param <T> the type of the records
 */
@PublicEvolving
@FunctionalInterface
public interface BatchSender<T> extends Serializable {
  /** Prepares for the first batch. An exception fails the task, and is not retried. */
  default void open(WriterInitContext context) throws Exception {}

  /**
   * Returns once all of the batch is safe at its destination. Calls come one at a time and in the
   * order of the records, on a thread that is interrupted if the task is cancelled.
   *
   * @param batch at least one record. The list cannot be changed, and may be kept.
   * @throws Exception to be given the same batch again, while there are retries left
   */
  void send(List<T> batch) throws Exception;

  /**
   * Releases what the sender holds, even if {@link #open} has failed. It overlaps with {@link
   * #send} only if that ignores its interruption, so that closing a connection can end it.
   */
  default void close() throws Exception {}
}
