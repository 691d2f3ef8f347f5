package io.spillway.storage;

import io.spillway.bridge.NativeStore;
import io.spillway.config.Disks;
import io.spillway.config.Settings;
import io.spillway.metrics.Surveyor;
import io.spillway.snapshot.ChangeEpochs;
import io.spillway.snapshot.Views;
import io.spillway.table.TableRegistry;
import io.spillway.table.Tiers;
import io.spillway.upkeep.Upkeep;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/** One backend's tables, with all that keeps them: its upkeep, its views and its metrics. */
@Internal
public final class Storage implements Tiers.Listener, AutoCloseable {
  public final Tiers tiers;
  public final TableRegistry tables;
  public final Views views;
  public final ChangeEpochs epochs;
  public final RecordWriter records;
  public final Surveyor surveyor;
  public final Upkeep upkeep;

  /**
   * Takes over the store. State moves by the clock and the seed alone, given the same calls and
   * heap.
   */
  public Storage(
      NativeStore store,
      int groups,
      LongSupplier nanos,
      LongSupplier allocatedBytes,
      long seed,
      Disks disks,
      Settings settings) {
    tiers =
        new Tiers(store, groups, !settings.mode.equals("NEVER"), nanos, allocatedBytes, seed, this);
    tables = new TableRegistry(tiers);
    views = new Views(tiers, tables);
    epochs = new ChangeEpochs(tiers, tables);
    records = new RecordWriter(tiers);
    surveyor = new Surveyor(tiers, tables, disks, settings.observation);
    upkeep = new Upkeep(tiers, tables, views, surveyor);
  }

  @Override
  public void reportIsDue() {
    upkeep.runSlice();
  }

  @Override
  public int sampleKey(int state, Supplier<@Nullable DataOutputSerializer> key, int accesses) {
    return surveyor.sampleKey(state, key, accesses);
  }

  /** Snapshots that are still being written keep what they hold. */
  @Override
  public void close() {
    synchronized (tiers) {
      try (tiers) {
        views.closeUnwanted();
        tables.clear();
      }
    }
  }
}
