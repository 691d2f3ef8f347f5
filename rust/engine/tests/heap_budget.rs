//! The budget's answers to scripted readings. The heap has 1000 MiB, and sizes are in MiB.

use spillway_engine::heap::{
    Allowance, Cause, Collection, Footprint, HeapBudget, HeapLimits, HeapStatus, MemberId,
    Standing, Summary, Thresholds,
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

    fn report(&mut self) -> Allowance {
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

fn footprint(hot: u64) -> Standing {
    Standing {
        footprint: Footprint {
            hot_bytes: hot << 20,
            pinned_bytes: 0,
        },
        ..Standing::default()
    }
}

#[test]
fn the_budget_starts_as_what_the_spill_threshold_leaves() {
    assert_eq!(Jvm::new(1000, 100).budget(), 600);
}

#[test]
fn garbage_at_the_start_is_not_pressure() {
    assert_eq!(Jvm::new(1000, 900).budget(), 550);
}

#[test]
fn a_separate_old_generation_lowers_the_line() {
    assert_eq!(Jvm::new(660, 100).budget(), 481);
}

#[test]
fn live_data_above_the_spill_threshold_cuts_the_budget() {
    let mut jvm = Jvm::with_hot(400);
    jvm.collect(FULL, 850);
    assert_eq!(jvm.budget(), 250);
    assert_eq!(jvm.report().cause, Cause::HeapUsage { spill_share: 0.7 });
}

#[test]
fn old_garbage_is_not_pressure() {
    let mut jvm = Jvm::with_hot(400);
    (500..890)
        .step_by(10)
        .for_each(|used| jvm.collect(YOUNG, used));
    jvm.check(0);
    jvm.mark(&[880, 870, 700, 600, 500, 505]);
    assert_eq!(jvm.budget(), 600);
}

#[test]
fn serial_garbage_is_not_pressure_at_any_height() {
    let mut jvm = Jvm::new(660, 100);
    (100..990).for_each(|used| jvm.collect("Copy", used));
    assert_eq!(jvm.budget(), 481);
}

#[test]
fn usage_that_survives_a_marking_is_live() {
    let mut jvm = Jvm::with_hot(400);
    jvm.mark(&[800, 800, 801]);
    assert_eq!(jvm.budget(), 300);
}

#[test]
fn evicted_bytes_are_credited_until_they_could_have_been_collected() {
    let mut jvm = Jvm::with_hot(400);
    jvm.mark(&[800, 800, 800]);
    jvm.set_hot(300);

    jvm.mark(&[800, 800, 800]);
    assert_eq!(
        jvm.budget(),
        300,
        "this marking may have begun before the eviction"
    );

    jvm.mark(&[800, 800, 800]);
    assert_eq!(jvm.budget(), 200, "this one cannot have");
}

#[test]
fn a_nearly_full_heap_cuts_without_waiting_for_a_marking() {
    let mut jvm = Jvm::with_hot(500);
    jvm.collect(YOUNG, 960);
    assert_eq!(jvm.budget(), 440);
    jvm.set_hot(440);
    jvm.collect(YOUNG, 960);
    assert_eq!(jvm.budget(), 440);
}

#[test]
fn readings_without_usage_are_ignored() {
    let mut jvm = Jvm::with_hot(400);
    jvm.collect("ZGC Cycles", 800);
    jvm.collect("ZGC Pauses", 1);
    jvm.collect("ZGC Cycles", 0);
    jvm.wait(20);
    assert_eq!(jvm.budget(), 300);
}

#[test]
fn the_budget_grows_slowly_below_the_load_threshold_and_rests_above_it() {
    let mut jvm = Jvm::with_hot(400);
    jvm.collect(FULL, 900);
    jvm.set_hot(200);

    jvm.collect(FULL, 550);
    jvm.wait(30);
    assert_eq!((jvm.budget(), jvm.report().relaxed), (200, false));

    jvm.collect(FULL, 300);
    jvm.wait(3);
    assert_eq!((jvm.budget(), jvm.report().relaxed), (200, true));
    jvm.wait(3);
    assert_eq!((jvm.budget(), jvm.report().relaxed), (300, true));
    jvm.wait(30);
    assert_eq!(jvm.budget(), 600);
}

#[test]
fn pressure_that_is_not_state_stops_at_a_floor() {
    let mut jvm = Jvm::with_hot(10);
    jvm.collect(FULL, 900);
    assert_eq!(jvm.budget(), 16);
}

#[test]
fn an_overcount_is_corrected_only_while_its_state_is_there() {
    let mut jvm = Jvm::with_hot(600);
    jvm.collect(FULL, 300);
    jvm.wait(20);
    assert_eq!(jvm.budget(), 1000);
    jvm.set_hot(0);
    assert_eq!(jvm.budget(), 700);
}

#[test]
fn gc_time_cuts_only_above_its_threshold_and_holds_until_a_good_result() {
    let mut jvm = Jvm::with_hot(200);
    jvm.check(2000);
    assert_eq!(jvm.budget(), 600);

    jvm.check(2001);
    jvm.wait(30);
    assert_eq!(jvm.budget(), 150);
    assert_eq!(
        jvm.report().cause,
        Cause::GcTime {
            pause_ms: 2001,
            threshold_ms: 2000
        }
    );

    jvm.check(10);
    jvm.wait(30);
    assert_eq!(jvm.budget(), 600);
}

#[test]
fn results_are_consumed_at_most_every_resource_check_interval() {
    let mut jvm = Jvm::with_hot(400);
    jvm.check(3000);
    assert_eq!(jvm.budget(), 300);
    jvm.check(3000);
    jvm.wait(9);
    assert_eq!(jvm.budget(), 300);
    jvm.wait(1);
    assert_eq!(jvm.budget(), 225);
}

#[test]
fn a_result_cuts_once_however_many_backends_consume_it() {
    let mut jvm = Jvm::with_hot(200);
    let other = jvm.budget.join(DEFAULTS);
    jvm.budget.report(other, footprint(200), 0);
    jvm.check(3000);
    jvm.budget.report(other, footprint(200), 0);
    assert_eq!(jvm.budget(), 300);
}

#[test]
fn the_lowest_thresholds_hold_and_a_leaver_frees_its_share() {
    let mut jvm = Jvm::with_hot(100);
    let strict = jvm.budget.join(Thresholds {
        spill_share: 0.4,
        load_share: 0.2,
        ..DEFAULTS
    });
    jvm.budget.report(strict, footprint(150), 0);
    assert_eq!((jvm.budget(), jvm.report().all.hot_bytes >> 20), (300, 250));

    jvm.budget.leave(strict, 0);
    jvm.wait(10);
    assert_eq!((jvm.budget(), jvm.report().all.hot_bytes >> 20), (600, 100));
}
