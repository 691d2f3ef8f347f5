package io.spillway.jobs.harness;

import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Emits one record for each position from zero on, as far as the {@link Gate} allows. Its position
 * is checkpointed, so a restored job sees the same records again. It needs a parallelism of one.
 *
 * @param <T> the type of the records
 */
public final class GatedSource<T>
    implements Source<T, NumberSequenceSplit, Collection<NumberSequenceSplit>> {
  private static final long serialVersionUID = 1L;

  /**
   * Makes the record for a position, the same one every time.
   *
   * @param <T> the type of the records
   */
  @FunctionalInterface
  public interface Records<T> extends Serializable {
    /** Returns the record at {@code position}. */
    T at(long position);
  }

  private final Records<T> records;

  // Runs from 0 to the length inclusive: the last position stands for the end of the input, so that
  // a source that waits there still has a split to checkpoint.
  private final NumberSequenceSource positions;

  /** Creates a source of {@code length} records. */
  public GatedSource(long length, Records<T> records) {
    this.records = records;
    this.positions = new NumberSequenceSource(0, length);
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.BOUNDED;
  }

  @Override
  public SourceReader<T, NumberSequenceSplit> createReader(SourceReaderContext context) {
    return new Reader<>(context, records, positions.getTo());
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context) {
    return positions.createEnumerator(context);
  }

  @Override
  public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> restoreEnumerator(
      SplitEnumeratorContext<NumberSequenceSplit> context, Collection<NumberSequenceSplit> splits) {
    return positions.restoreEnumerator(context, splits);
  }

  @Override
  public SimpleVersionedSerializer<NumberSequenceSplit> getSplitSerializer() {
    return positions.getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<Collection<NumberSequenceSplit>>
      getEnumeratorCheckpointSerializer() {
    return positions.getEnumeratorCheckpointSerializer();
  }

  private static final class Reader<T> implements SourceReader<T, NumberSequenceSplit> {
    private static final long UNASSIGNED = -1;

    private final SourceReaderContext context;
    private final Records<T> records;
    private final long length;
    private final Gate gate = Gate.current();
    private final CompletableFuture<Void> assigned = new CompletableFuture<>();
    private long next = UNASSIGNED;

    Reader(SourceReaderContext context, Records<T> records, long length) {
      this.context = context;
      this.records = records;
      this.length = length;
    }

    @Override
    public void start() {
      if (next == UNASSIGNED) {
        context.sendSplitRequest();
      }
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) {
      if (next == UNASSIGNED) {
        return InputStatus.NOTHING_AVAILABLE;
      }
      if (!gate.admits(next)) {
        gate.failIfDue(next);
        return InputStatus.NOTHING_AVAILABLE;
      }
      if (next == length) {
        return InputStatus.END_OF_INPUT;
      }
      output.collect(records.at(next));
      gate.advanced(++next);
      return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return next == UNASSIGNED ? assigned : gate.whenWorthTrying(next);
    }

    @Override
    public void addSplits(List<NumberSequenceSplit> splits) {
      next = splits.get(0).from();
      gate.started(next);
      assigned.complete(null);
    }

    @Override
    public List<NumberSequenceSplit> snapshotState(long checkpointId) {
      return next == UNASSIGNED ? List.of() : List.of(new NumberSequenceSplit("all", next, length));
    }

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }
}
