package io.spillway.upkeep;

import io.spillway.bridge.Directive;
import io.spillway.bridge.NativeCollections;
import io.spillway.metrics.Surveyor;
import io.spillway.snapshot.Views;
import io.spillway.table.TableRegistry;
import io.spillway.table.Tiers;
import org.apache.flink.annotation.Internal;

/**
 * Does a backend's own work on the task thread, a slice at a time: after each report, and in
 * pauses.
 */
@Internal
public final class Upkeep {
  public final TtlScheduler ttl;

  private final Tiers tiers;
  private final TableRegistry tables;
  private final Views views;
  private final Surveyor surveyor;
  private final SpillLoadManager mover;
  private final NativeCollections collections;
  private long accessesAtLastPause;

  public Upkeep(Tiers tiers, TableRegistry tables, Views views, Surveyor surveyor) {
    this.tiers = tiers;
    this.tables = tables;
    this.views = views;
    this.surveyor = surveyor;
    ttl = new TtlScheduler(tiers);
    mover = new SpillLoadManager(tiers, tables, views);
    collections = new NativeCollections(tiers.store);
  }

  /** Reports, and does one slice of work in the midst of a record. */
  public void runSlice() {
    synchronized (tiers) {
      work(tiers.report(), false, false, Long.MAX_VALUE);
    }
  }

  /**
   * Does one slice of work between two records.
   *
   * @param maxNanos how long urgent work may make it
   * @return true if there is more to do, and it is urgent or no state access came by to do it
   */
  public boolean pause(long maxNanos) {
    synchronized (tiers) {
      tiers.endRecord();
      views.closeAbandoned();
      boolean idle = tiers.accesses() == accessesAtLastPause;
      if (idle) {
        tables.flush(true);
      }
      Directive directive = tiers.report();
      boolean more = work(directive, true, idle, maxNanos) || tiers.store.clean();
      accessesAtLastPause = tiers.accesses();
      return more && (idle || tiers.figures().engine.owedBytes > 0);
    }
  }

  /** True if there is more. */
  private boolean work(Directive directive, boolean betweenRecords, boolean idle, long maxNanos) {
    tiers.store.activity.setMoving(true);
    try {
      tables.trim();
      if (betweenRecords) {
        tables.evictLargeMaps();
      }
      tiers.releases.forgetCollected();
      boolean moved = mover.runSlice(directive, maxNanos);
      if (moved) {
        // Other backends would go on to free the same bytes.
        tiers.report();
      }
      boolean swept = ttl.runSlice(idle);
      surveyor.runSlice();
      return collections.purgeCleared(betweenRecords) || swept || moved;
    } catch (Throwable e) {
      tiers.store.poison.set(e);
      throw e;
    } finally {
      tiers.store.activity.setMoving(false);
    }
  }
}
