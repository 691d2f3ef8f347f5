package io.spillway.benchmark.runner;

import io.spillway.jobs.harness.EndlessSource;
import java.io.Serializable;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;

/**
 * A source that runs as fast as its job takes records, with a {@link Meter} in each subtask.
 *
 * @param <T> the type of the records
 */
public final class MeteredSource<T> extends EndlessSource<T> {
  private static final long serialVersionUID = 1L;

  /**
   * Makes one subtask's input, the same in every run.
   *
   * @param <T> the type of the records
   */
  @FunctionalInterface
  public interface Feed<T> {
    /** Emits a step's record and watermark, or returns false if it has none. Steps start at 0. */
    boolean emit(long step, ReaderOutput<T> output);
  }

  /**
   * Travels to the tasks, and makes a feed in each.
   *
   * @param <T> the type of the records
   */
  @FunctionalInterface
  public interface Feeds<T> extends Serializable {
    /** Returns the feed of one subtask. */
    Feed<T> open(int subtask, int subtasks);
  }

  private final Feeds<T> feeds;

  /** Creates the source. */
  public MeteredSource(Feeds<T> feeds) {
    this.feeds = feeds;
  }

  @Override
  public SourceReader<T, NumberSequenceSplit> createReader(SourceReaderContext context) {
    return new FeedReader<>(
        context, feeds.open(context.getIndexOfSubtask(), context.currentParallelism()));
  }

  private static final class FeedReader<T> extends Reader<T> {
    private final Feed<T> feed;
    private final Meter meter = new Meter();
    private long next;

    FeedReader(SourceReaderContext context, Feed<T> feed) {
      super(context);
      this.feed = feed;
    }

    @Override
    protected boolean step(ReaderOutput<T> output) {
      if (feed.emit(next++, output)) {
        meter.emitted();
      } else {
        meter.skipped();
      }
      return true;
    }
  }
}
