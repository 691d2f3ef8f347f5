package io.spillway.tier;

import io.spillway.hot.HotTable;
import java.util.function.ObjIntConsumer;

/** A state or a timer queue, as a {@link FrozenView} needs it. */
interface HotState {
  /** Visits the hot table of each key group that has been used, with that group. */
  void forEachHotTable(ObjIntConsumer<HotTable> visitor);

  /** An encoder with the task thread's own serializers. */
  SegmentEncoder encoder(boolean withValues);
}
