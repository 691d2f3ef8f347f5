//! A model of a JVM whose one backend follows the budget. Sizes are shares of the heap.

use spillway_engine::heap::{
    BackendUsage, Collection, Footprint, HeapBudget, HeapLimits, MemberId,
};

use crate::DEFAULTS;

const STEP_MS: u64 = 20;
const YOUNG_EVERY_MS: u64 = 100;
/// How much state can leave the heap in a second.
const EVICTION_RATE: f64 = 0.4;
/// How long tracing a full heap takes.
const MARKING_MS: f64 = 1500.0;
const TENURED: f64 = 2.0 / 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collector {
    /// Starts marking at this usage, which the real one adapts.
    G1(f64),
    Serial,
    Zgc,
}

/// What the job does, in shares of the heap a second.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub new_state: f64,
    /// Hot values that are replaced.
    pub churn: f64,
    pub user_growth: f64,
    /// The job's own objects that die old.
    pub user_garbage: f64,
    /// Objects that die young.
    pub allocation: f64,
}

struct Marking {
    ends_at_ms: u64,
    found: f64,
}

pub struct Jvm {
    pub hot: f64,
    pub user: f64,
    pub spilled: f64,
    pub budget: f64,
    pub full_collections: u32,
    collector: Collector,
    max_bytes: f64,
    engine: HeapBudget,
    member: MemberId,
    rng: fastrand::Rng,
    now_ms: u64,
    garbage: f64,
    marking: Option<Marking>,
    /// Garbage that a marking has found, and that the next collections will free.
    reclaimable: f64,
}

impl Jvm {
    pub fn new(collector: Collector, heap_mib: u64) -> Self {
        let (max_bytes, user) = (heap_mib << 20, 0.06);
        let limits = HeapLimits {
            max_bytes,
            tenured_max_bytes: match collector {
                Collector::Serial => (max_bytes as f64 * TENURED) as u64,
                _ => max_bytes,
            },
        };
        let mut engine = HeapBudget::new(limits, max_bytes / 8);
        Self {
            hot: 0.0,
            user,
            spilled: 0.0,
            budget: 0.0,
            full_collections: 0,
            collector,
            max_bytes: max_bytes as f64,
            member: engine.join(DEFAULTS),
            engine,
            rng: fastrand::Rng::with_seed(heap_mib),
            now_ms: 0,
            garbage: 0.0,
            marking: None,
            reclaimable: 0.0,
        }
    }

    /// Returns the lowest and the highest budget. Panics if the heap runs out.
    pub fn run(&mut self, seconds: u64, load: Load) -> (f64, f64) {
        let mut range = (f64::MAX, 0.0);
        for _ in 0..seconds * 1000 / STEP_MS {
            self.now_ms += STEP_MS;
            self.work(load);
            assert!(
                self.hot + self.user < 0.95,
                "out of memory on {:?}",
                self.collector
            );
            match self.collector {
                Collector::Zgc => self.cycle(load),
                _ if !self.now_ms.is_multiple_of(YOUNG_EVERY_MS) => {}
                Collector::G1(marks_at) => self.g1(marks_at),
                Collector::Serial if self.used() > TENURED => self.collect_all("MarkSweepCompact"),
                Collector::Serial => self.announce("Copy", "Allocation Failure", 2, false),
            }
            range = (self.budget.min(range.0), self.budget.max(range.1));
        }
        range
    }

    fn work(&mut self, load: Load) {
        let step = STEP_MS as f64 / 1000.0;
        self.spilled += load.new_state * step;
        let moved = (self.budget - self.hot)
            .max(-EVICTION_RATE * step)
            .min(self.spilled.min(step));
        (self.hot, self.spilled) = (self.hot + moved, self.spilled - moved);
        let dropped = (-moved).max(0.0) + load.churn * step;
        self.user += load.user_growth * step;
        self.garbage += dropped + load.user_garbage * step;
        let usage = BackendUsage {
            footprint: Footprint {
                hot_bytes: self.bytes(self.hot),
                frozen_bytes: 0,
            },
            dropped_bytes: self.bytes(dropped),
            ..BackendUsage::default()
        };
        let budget_share = self.engine.report(self.member, usage, self.now_ms);
        self.budget = budget_share.budget_bytes as f64 / self.max_bytes;
    }

    pub fn release_user_data(&mut self, share: f64) {
        self.user -= share;
        self.garbage += share;
    }

    fn g1(&mut self, marks_at: f64) {
        if self.used() > 0.97 {
            return self.collect_all("G1 Old Generation");
        }
        let freed = self.reclaimable.min(0.05);
        (self.garbage, self.reclaimable) = (self.garbage - freed, self.reclaimable - freed);
        let marked = self.finish_marking();
        if let Some(found) = marked {
            // G1 leaves the last of it, which is too sparse to be worth copying.
            self.reclaimable = (found - 0.03).max(0.0);
        } else if self.marking.is_none() && self.reclaimable == 0.0 && self.used() > marks_at {
            self.start_marking();
        }
        self.announce(
            "G1 Young Generation",
            "G1 Evacuation Pause",
            3,
            marked.is_some(),
        );
    }

    /// Cycles follow each other, and threads stall when the heap fills before one ends.
    fn cycle(&mut self, load: Load) {
        let room = (1.0 - self.used()).max(0.0);
        self.garbage += room.min(load.allocation * STEP_MS as f64 / 1000.0);
        if let Some(found) = self.finish_marking() {
            self.garbage -= found;
            let cause = if room > 0.0 {
                "Allocation Rate"
            } else {
                "Allocation Stall"
            };
            self.announce("ZGC Cycles", cause, 500, true);
        }
        if self.marking.is_none() {
            self.start_marking();
        }
    }

    fn start_marking(&mut self) {
        self.marking = Some(Marking {
            ends_at_ms: self.now_ms + (MARKING_MS * (self.hot + self.user)) as u64,
            found: self.garbage,
        });
    }

    fn finish_marking(&mut self) -> Option<f64> {
        let ended = self.marking.take_if(|it| it.ends_at_ms <= self.now_ms);
        ended.map(|marking| marking.found)
    }

    fn collect_all(&mut self, bean: &str) {
        (self.garbage, self.reclaimable, self.marking) = (0.0, 0.0, None);
        self.full_collections += 1;
        self.announce(bean, "Allocation Failure", 50, true);
    }

    fn announce(&mut self, bean: &str, cause: &str, duration_ms: u64, old_marked: bool) {
        let survivors = self.rng.f64() * 0.005;
        let collection = Collection {
            bean,
            cause,
            ended_ms: self.now_ms,
            duration_ms,
            used_bytes: self.bytes(self.used() + survivors),
            old_marked,
            ..Collection::default()
        };
        self.engine.collected(collection, self.now_ms);
    }

    fn used(&self) -> f64 {
        self.hot + self.user + self.garbage
    }

    fn bytes(&self, share: f64) -> u64 {
        (share * self.max_bytes) as u64
    }
}
