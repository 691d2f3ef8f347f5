package io.spillway.snapshot;

import io.spillway.hot.HotTable;
import io.spillway.hot.Segment;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import org.apache.flink.annotation.Internal;

/** A state or a timer queue, as a {@link FrozenView} needs it. */
@Internal
public interface HotState {
  /** Visits the hot table of each key group that has been used, with that group. */
  void forEachHotTable(ObjIntConsumer<HotTable> visitor);

  /** Copies of some segments of a key group, for a snapshot to read in their place. */
  default Map<Segment, Segment> standIns(int group) {
    return Map.of();
  }

  /** Whether an entry counts as changed once the job has read it. */
  default boolean countsReadsAsChanges() {
    return false;
  }

  /** The heap that its largest entry takes, if that may be much. */
  default long largestBytes() {
    return 0;
  }

  /** An encoder with the task thread's own serializers. */
  SegmentEncoder encoder(boolean withValues);
}
