//! Heap usage, GC time and loading.

use spillway_engine::heap::{Cause, Collection};

use crate::{DEFAULTS, FULL, Jvm, YOUNG, footprint};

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
fn shenandoah_is_believed_only_when_it_falls_behind() {
    let budget_after = |cause, used: u64| {
        let mut jvm = Jvm::with_hot(400);
        for _ in 0..20 {
            jvm.announce(Collection {
                bean: "Shenandoah Cycles",
                cause,
                used_bytes: used << 20,
                ..Collection::default()
            });
        }
        jvm.budget()
    };
    assert_eq!(budget_after("Concurrent GC", 450), 650);
    assert_eq!(budget_after("Concurrent GC", 840), 600);
    assert_eq!(budget_after("Concurrent GC", 860), 240);
    assert_eq!(budget_after("Allocation Failure", 800), 300);
}

#[test]
fn the_budget_grows_slowly_below_the_load_threshold_and_stands_still_above_it() {
    let mut jvm = Jvm::with_hot(400);
    jvm.collect(FULL, 900);
    jvm.set_hot(200);

    jvm.collect(FULL, 550);
    jvm.wait(30);
    assert_eq!((jvm.budget(), jvm.report().relaxed), (200, false));

    jvm.gap_ms = 0;
    jvm.collect(FULL, 300);
    jvm.wait(4);
    assert_eq!((jvm.budget(), jvm.report().relaxed), (200, true));
    jvm.wait(2);
    assert_eq!((jvm.budget(), jvm.report().relaxed), (300, true));
    jvm.wait(30);
    assert_eq!(jvm.budget(), 600);
}

#[test]
fn little_state_may_stay_at_the_threshold_but_none_in_a_heap_that_fills() {
    let mut jvm = Jvm::with_hot(10);
    for (used, budget) in [(705, 16), (760, 8), (810, 0), (900, 0), (710, 16)] {
        jvm.collect(FULL, used);
        assert_eq!(jvm.budget(), budget, "{used}");
    }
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
fn a_cut_is_undone_only_if_its_cause_is_gone_within_seconds() {
    for (seconds, budget) in [(1, 600), (60, 450)] {
        let mut jvm = Jvm::with_hot(600);
        jvm.mark(&[850, 850, 850]);
        assert_eq!(jvm.budget(), 450);
        jvm.set_hot(450);
        jvm.wait(seconds);
        jvm.collect(FULL, 550);
        assert_eq!(jvm.budget(), budget);
    }
}
