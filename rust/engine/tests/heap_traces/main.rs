//! The budget's answers to whole runs of a JVM: recorded ones, and simulated ones.

mod jvm;
mod recorded;
mod simulated;

use spillway_engine::heap::Thresholds;

const DEFAULTS: Thresholds = Thresholds {
    spill_share: 0.7,
    load_share: 0.5,
    gc_time_ms: 2000,
    resource_check_interval_ms: 10_000,
};
