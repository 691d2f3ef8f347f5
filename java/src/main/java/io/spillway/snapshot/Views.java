package io.spillway.snapshot;

import io.spillway.bridge.Selection;
import io.spillway.table.StateTable;
import io.spillway.table.TableRegistry;
import io.spillway.table.Tiers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/** Freezes one backend's views, and knows those that are open. */
@Internal
public final class Views {
  private final Density density = new Density();

  private final Tiers tiers;
  private final TableRegistry tables;
  private final Map<Integer, HotState> queues = new HashMap<>();

  /** Views leave this list from any thread. */
  private final List<FrozenView> open = new CopyOnWriteArrayList<>();

  public Views(Tiers tiers, TableRegistry tables) {
    this.tiers = tiers;
    this.tables = tables;
  }

  public void addQueue(int state, HotState queue) {
    queues.put(state, queue);
  }

  /**
   * Freezes whole entries for a snapshot, between two records. Unless all are selected, {@link
   * ChangeEpochs#barrier} must have ended the epoch.
   */
  public FrozenView freezeEntries(List<Integer> states, Selection selection) {
    return freeze(states, true, selection);
  }

  /** About what each key group would take in a full checkpoint, without compression. */
  public long[] groupBytes() {
    synchronized (tiers) {
      long[] hotBytes = new long[tiers.groups()];
      Stream.concat(tables.tables().stream().map(HotEntries::new), queues.values().stream())
          .forEach(
              state ->
                  state.forEachHotTable(
                      (hot, group) -> hotBytes[group] += density.serializedBytesOf(hot)));
      return tiers.store.snapshotBytes(hotBytes);
    }
  }

  /** Freezes states for the task thread's own use. Only records in the store come with values. */
  public FrozenView freezeKeys(List<Integer> states) {
    return freeze(states, false, Selection.ALL);
  }

  /**
   * Serializes some frozen objects to a spill file. Returns the heap that they take, or -1 if there
   * are none.
   */
  public long parkOneBatch() {
    for (FrozenView view : open) {
      if (view.hasObjects()) {
        return view.parkOneBatch();
      }
    }
    return -1;
  }

  public void closeAbandoned() {
    open.forEach(FrozenView::closeIfAbandoned);
  }

  /** Snapshots that are still being written keep what they hold. */
  public void closeUnwanted() {
    open.forEach(FrozenView::closeIfUnwanted);
    queues.clear();
  }

  private FrozenView freeze(List<Integer> states, boolean withValues, Selection selection) {
    synchronized (tiers) {
      tables.flush(withValues);
      tiers.noteMove();
      Map<Integer, HotState> hot = new HashMap<>();
      for (int state : states) {
        StateTable<?> table = tables.table(state);
        hot.compute(
            state, (same, none) -> table != null ? new HotEntries<>(table) : queues.get(state));
      }
      FrozenView view =
          new FrozenView(tiers.store, states, hot, withValues ? density : null, selection, open);
      open.add(view);
      try {
        // Not earlier: a report may drop the log of deletions.
        tiers.report();
      } catch (RuntimeException | Error e) {
        view.close();
        throw e;
      }
      return view;
    }
  }
}
