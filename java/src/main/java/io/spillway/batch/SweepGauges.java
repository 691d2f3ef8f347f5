package io.spillway.batch;

import io.spillway.bridge.NativeTuner.Row;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;

/**
 * The last sweep's table as metrics, whose names are public. Flink cannot remove a gauge, and sizes
 * differ from sweep to sweep, so the groups are by row and not by size.
 */
final class SweepGauges {
  private final MetricGroup group;
  private volatile List<Row> table = List.of();
  private volatile long sweeps;
  private int registeredRows;

  SweepGauges(MetricGroup group) {
    this.group = group;
    group.gauge("sweeps", (Gauge<Long>) () -> sweeps);
  }

  /** Does nothing if there are no rows. For one thread. */
  @SuppressWarnings("NonAtomicVolatileUpdate")
  void show(List<Row> rows) {
    if (rows.isEmpty()) {
      return;
    }
    table = rows;
    while (registeredRows < rows.size()) {
      int at = registeredRows++;
      MetricGroup row = group.addGroup("row", Integer.toString(at));
      row.gauge("sweepSize", cell(at, cells -> (double) cells.size));
      row.gauge("sweepMean", cell(at, cells -> cells.mean));
      row.gauge("sweepVariance", cell(at, cells -> cells.variance));
    }
    sweeps++;
  }

  private Gauge<Double> cell(int at, ToDoubleFunction<Row> column) {
    return () -> {
      List<Row> rows = table;
      return at < rows.size() ? column.applyAsDouble(rows.get(at)) : 0;
    };
  }
}
