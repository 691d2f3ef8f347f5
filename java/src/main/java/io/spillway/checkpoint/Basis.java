package io.spillway.checkpoint;

import io.spillway.bridge.SnapshotPlan;

/** A snapshot's plan, with the files that it keeps. */
final class Basis {
  final SnapshotPlan plan;
  final Chain kept;

  /** The plan was made for the files of {@code offered}. */
  Basis(SnapshotPlan plan, Chain offered) {
    this.plan = plan;
    kept = offered.range(plan.keptFrom, plan.keptTo);
  }
}
