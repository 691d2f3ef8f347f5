//! How much of the budget a backend uses, in a closed loop with a model of its hot tables.

use std::cell::Cell;

use fastrand::Rng;
use spillway_engine::heap::{BudgetShare, Cause, Footprint};
use spillway_engine::store::{PartitionId, Size, SlotMemory, Store};
use spillway_engine::tiering::{Controller, Mode, Report, Work};
use spillway_engine::{DiskQuota, SpillOptions};

/// What the controller takes a record of `RECORD_BYTES` to need on the heap.
const ENTRY_BYTES: u64 = 1000;
const RECORD_BYTES: u64 = 736;
const BUDGET_ENTRIES: u64 = 100_000;

struct Backend {
    controller: Controller,
    rng: Rng,
    /// For each key: whether it is hot, and then whether it has been used since the clock passed.
    hot: Vec<Option<bool>>,
    hot_entries: u64,
    hand: usize,
    report: Report,
    record_bytes: u64,
}

impl Backend {
    fn new(budgets: u64) -> Self {
        let keys = 0..budgets * BUDGET_ENTRIES;
        Self {
            controller: Controller::new("test".into(), Mode::Auto, false, 0),
            rng: Rng::with_seed(1),
            hot: keys
                .map(|key| (key % budgets == 0).then_some(false))
                .collect(),
            hot_entries: BUDGET_ENTRIES,
            hand: 0,
            report: Report::default(),
            record_bytes: RECORD_BYTES,
        }
    }

    /// The least and the most of the budget that it uses once it has settled, in percent.
    fn settle(&mut self, next_key: impl Fn(&mut Rng, usize) -> usize) -> (u64, u64) {
        let mut step = || {
            self.step(&next_key);
            100 * self.hot_entries / BUDGET_ENTRIES
        };
        let sizes: Vec<_> = (0..1500).map(|_| step()).skip(1000).collect();
        (*sizes.iter().min().unwrap(), *sizes.iter().max().unwrap())
    }

    fn step(&mut self, next_key: impl Fn(&mut Rng, usize) -> usize) {
        let spilled = self.hot.len() as u64 - self.hot_entries;
        let footprint = Footprint {
            hot_bytes: self.hot_entries * ENTRY_BYTES,
            frozen_bytes: 0,
        };
        let report = Report {
            footprint,
            hot_entries: self.hot_entries,
            spilled: Size {
                entries: spilled,
                bytes: spilled * self.record_bytes,
            },
            ..std::mem::take(&mut self.report)
        };
        let directive = self.controller.direct(report, budget_share(footprint));
        if directive.work == Work::Evict {
            (0..500).for_each(|_| self.evict());
        }

        self.report.accesses = 4096;
        for _ in 0..self.report.accesses {
            let key = next_key(&mut self.rng, self.hot.len());
            if self.hot[key].is_some() {
                self.report.hits += 1;
            } else {
                self.report.misses += 1;
                let proved = (self.controller).note_read(Rng::with_seed(key as u64).u64(..));
                if !proved && self.hot_entries * ENTRY_BYTES >= directive.admit_below_bytes {
                    continue;
                }
                self.hot_entries += 1;
            }
            self.hot[key] = Some(true);
        }
    }

    fn evict(&mut self) {
        loop {
            self.hand = (self.hand + 1) % self.hot.len();
            match self.hot[self.hand] {
                Some(true) => self.hot[self.hand] = Some(false),
                Some(false) => break,
                None => {}
            }
        }
        self.hot[self.hand] = None;
        self.hot_entries -= 1;
    }
}

fn budget_share(all: Footprint) -> BudgetShare {
    BudgetShare {
        budget_bytes: BUDGET_ENTRIES * ENTRY_BYTES,
        all,
        backends: 1,
        heap_max_bytes: 2 * BUDGET_ENTRIES * ENTRY_BYTES,
        usage_share: 0.5,
        danger_share: 0.0,
        relaxed: false,
        outbid: false,
        claim_bytes: (BUDGET_ENTRIES * ENTRY_BYTES).saturating_sub(all.hot_bytes),
        cause: Cause::HeapUsage { spill_share: 0.7 },
    }
}

fn evenly(rng: &mut Rng, keys: usize) -> usize {
    rng.usize(..keys)
}

#[test]
fn even_access_to_a_large_state_leaves_the_heap_nearly_empty() {
    let (least, most) = Backend::new(10).settle(evenly);
    assert!(least >= 5 && most <= 8, "{least} to {most}");
}

#[test]
fn even_access_to_a_few_budgets_fills_the_heap() {
    let (least, _) = Backend::new(3).settle(evenly);
    assert!(least >= 99, "{least}");
}

#[test]
fn a_few_busy_keys_stay_hot_without_filling_the_heap() {
    let mut backend = Backend::new(10);
    let (least, most) = backend.settle(|rng, keys| {
        let is_busy = rng.u32(..5) == 0;
        rng.usize(..if is_busy { 5000 } else { keys })
    });
    assert!(least >= 15 && most <= 30, "{least} to {most}");
    assert!(backend.hot[..5000].iter().flatten().count() > 4900);
}

#[test]
fn a_working_set_that_fits_wins_the_heap_back() {
    const WORKING_SET: usize = 90_000;
    let mut backend = Backend::new(10);
    backend.settle(evenly);
    backend.settle(|rng, _| rng.usize(..WORKING_SET));
    assert!(backend.hot[..WORKING_SET].iter().flatten().count() > 89_000);
}

#[test]
fn so_does_one_that_is_used_in_a_cycle() {
    const WORKING_SET: usize = 60_000;
    let (mut backend, turn) = (Backend::new(10), Cell::new(0));
    backend.settle(evenly);
    backend.settle(|_, _| turn.replace(turn.get() + 1) % WORKING_SET);
    assert!(backend.hot[..WORKING_SET].iter().flatten().count() > 59_000);
}

/// Evicting makes the state seem smaller, when its objects are much larger than its records.
#[test]
fn state_that_barely_seems_too_large_does_not_hover_there() {
    let mut backend = Backend::new(10);
    backend.record_bytes = 220;
    let (_, most) = backend.settle(evenly);
    assert!(most <= 20, "{most}");
}

#[test]
fn reading_one_key_in_several_states_proves_none_of_them_hot() {
    let dir = tempfile::tempdir().unwrap();
    let files = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(0));
    let store = Store::open_seeded(&SlotMemory::new(1 << 20), &files, 1).unwrap();
    let mut backend = Backend::new(10);
    (0..2).for_each(|_| backend.step(evenly));

    let mut read = |state| {
        let id = PartitionId { state, group: 0 };
        store.put(id, b"key", b"value", None).unwrap();
        let hash = store.get(id, b"key", |found| found.entry_hash);
        backend.controller.note_read(hash.unwrap().unwrap())
    };
    assert_eq!([0, 1, 2, 3].map(&mut read), [false; 4]);
    assert_eq!([3, 3].map(read), [false, true]);
}
