//! The budget's answers to scripted readings. The heap has 1000 MiB, and sizes are in MiB.

mod indicators;
mod sharing;
mod triggers;

use spillway_engine::heap::{
    BackendUsage, BudgetShare, Collection, Footprint, HeapBudget, HeapLimits, HeapStatus, MemberId,
    Thresholds,
};

const YOUNG: &str = "G1 Young Generation";
const FULL: &str = "G1 Old Generation";
const DEFAULTS: Thresholds = Thresholds {
    spill_share: 0.7,
    load_share: 0.5,
    gc_time_ms: 2000,
    resource_check_interval_ms: 10_000,
};

struct Jvm {
    budget: HeapBudget,
    member: MemberId,
    hot: u64,
    now_ms: u64,
    /// The time from one collection to the next. At first no growth between them counts as fast.
    gap_ms: u64,
    checks: u64,
}

impl Jvm {
    fn new(tenured: u64, used: u64) -> Self {
        let limits = HeapLimits {
            max_bytes: 1000 << 20,
            tenured_max_bytes: tenured << 20,
        };
        let mut budget = HeapBudget::new(limits, used << 20);
        let member = budget.join(DEFAULTS);
        Self {
            budget,
            member,
            hot: 0,
            now_ms: 0,
            gap_ms: 5000,
            checks: 0,
        }
    }

    /// A G1 heap with 100 MiB of other live data.
    fn with_hot(hot: u64) -> Self {
        let mut jvm = Self::new(1000, 100);
        jvm.set_hot(hot);
        jvm
    }

    fn report(&mut self) -> BudgetShare {
        self.budget
            .report(self.member, footprint(self.hot), self.now_ms)
    }

    fn budget(&mut self) -> u64 {
        (self.report().budget_bytes + (1 << 19)) >> 20
    }

    fn set_hot(&mut self, hot: u64) {
        self.hot = hot;
        self.report();
    }

    fn collect(&mut self, bean: &str, used: u64) {
        self.announce(Collection {
            bean,
            cause: "System.gc()",
            used_bytes: used << 20,
            ..Collection::default()
        });
    }

    fn announce(&mut self, collection: Collection<'_>) {
        self.now_ms += self.gap_ms;
        let ended_ms = self.now_ms;
        self.budget.collected(
            Collection {
                ended_ms,
                ..collection
            },
            self.now_ms,
        );
    }

    /// A marking cycle, and the usage after each collection that follows it.
    fn mark(&mut self, readings: &[u64]) {
        for (i, used) in readings.iter().enumerate() {
            self.announce(Collection {
                bean: YOUNG,
                used_bytes: used << 20,
                old_marked: i == 0,
                ..Collection::default()
            });
        }
    }

    fn check(&mut self, pause_time_ms: u64) {
        self.checks += 1;
        self.budget.checked(HeapStatus {
            timestamp_ms: self.now_ms,
            id: self.checks,
            used_bytes: 950 << 20,
            max_bytes: 1000 << 20,
            gc_time_ms: pause_time_ms,
            pause_time_ms,
        });
    }

    fn wait(&mut self, seconds: u64) {
        for _ in 0..seconds {
            self.now_ms += 1000;
            self.report();
        }
    }
}

fn footprint(hot: u64) -> BackendUsage {
    BackendUsage {
        footprint: Footprint {
            hot_bytes: hot << 20,
            frozen_bytes: 0,
        },
        ..BackendUsage::default()
    }
}
