//! What cuts the budget before a marking or a periodic check could.

use spillway_engine::heap::{BackendUsage, Cause, Collection};

use crate::{FULL, Jvm, YOUNG, footprint};

/// Twenty collections in two seconds, each with 8 MiB more, of which state has dropped some.
fn budget_after_growth(dropped_mib: u64) -> u64 {
    let mut jvm = Jvm::with_hot(600);
    jvm.gap_ms = 100;
    for step in 0..20 {
        let usage = BackendUsage {
            dropped_bytes: dropped_mib << 20,
            ..footprint(600)
        };
        jvm.budget.report(jvm.member, usage, jvm.now_ms);
        jvm.collect(YOUNG, 700 + 8 * step);
    }
    jvm.budget()
}

fn after(hot: u64, collections: u64, collection: Collection<'_>) -> (u64, Cause) {
    let mut jvm = Jvm::with_hot(hot);
    jvm.gap_ms = 1000;
    for _ in 0..collections {
        jvm.announce(Collection {
            used_bytes: (hot + 100) << 20,
            ..collection
        });
    }
    (jvm.budget(), jvm.report().cause)
}

fn by<'a>(bean: &'a str, cause: &'a str, duration_ms: u64) -> Collection<'a> {
    Collection {
        bean,
        cause,
        duration_ms,
        ..Collection::default()
    }
}

#[test]
fn fast_growth_cuts_by_more_than_it_has_come_to() {
    let budget = budget_after_growth(0);
    assert!(
        (600 - 152 - 200..600 - 152 - 100).contains(&budget),
        "{budget}"
    );
}

#[test]
fn the_garbage_of_state_is_not_such_growth() {
    assert_eq!(budget_after_growth(8), 600);
}

#[test]
fn one_high_reading_cuts_only_if_it_is_alarming_and_only_until_the_next() {
    let mut jvm = Jvm::with_hot(600);
    jvm.gap_ms = 100;
    for (used, budget) in [(700, 600), (760, 600), (700, 600), (800, 400), (700, 600)] {
        jvm.collect(YOUNG, used);
        assert_eq!(jvm.budget(), budget);
    }
}

#[test]
fn growth_that_turns_out_to_be_garbage_leaves_no_cut_behind() {
    let mut jvm = Jvm::with_hot(550);
    jvm.gap_ms = 100;
    [650, 730, 730]
        .into_iter()
        .for_each(|used| jvm.collect(YOUNG, used));
    assert!(jvm.budget() < 500);
    jvm.set_hot(480);
    jvm.collect(YOUNG, 580);
    jvm.wait(15);
    assert_eq!(jvm.budget(), 600);
}

#[test]
fn values_that_die_young_do_not_hide_such_growth() {
    let mut jvm = Jvm::with_hot(600);
    jvm.gap_ms = 100;
    for step in 0..320_u64 {
        let usage = BackendUsage {
            dropped_bytes: 20 << 20,
            ..footprint(600)
        };
        jvm.budget.report(jvm.member, usage, jvm.now_ms);
        jvm.collect(YOUNG, 700 + 8 * step.saturating_sub(300));
    }
    assert!(jvm.budget() < 450, "{}", jvm.budget());
}

#[test]
fn a_late_notification_is_compared_with_the_state_of_its_time() {
    let mut jvm = Jvm::with_hot(100);
    jvm.collect(YOUNG, 200);
    let ended_ms = jvm.now_ms + 100;
    jvm.now_ms += 900;
    jvm.set_hot(500);
    let late = Collection {
        ended_ms,
        used_bytes: 200 << 20,
        ..by(YOUNG, "", 0)
    };
    jvm.budget.collected(late, jvm.now_ms);
    assert_eq!(jvm.budget(), 600);
}

#[test]
fn each_sign_of_gc_pressure_cuts_a_step() {
    let long_pause = Cause::LongPause { pause_ms: 2001 };
    assert_eq!(after(600, 1, by(YOUNG, "", 2001)), (550, long_pause));
    assert_eq!(
        after(600, 3, by(YOUNG, "", 400)),
        (550, Cause::PauseShare { percent: 40 })
    );
    assert_eq!(
        after(600, 1, by(FULL, "G1 Compaction Pause", 1)),
        (550, Cause::Stall)
    );
    assert_eq!(
        after(600, 1, by("ZGC Cycles", "Allocation Stall", 1)),
        (550, Cause::Stall)
    );
}

#[test]
fn so_do_pauses_that_swing_but_not_even_ones_of_the_same_mean_or_one_outlier() {
    let cause_after = |pauses_ms: &[u64]| {
        let mut jvm = Jvm::with_hot(600);
        jvm.gap_ms = 6000;
        for &pause_ms in pauses_ms {
            jvm.announce(Collection {
                used_bytes: 700 << 20,
                ..by(YOUNG, "", pause_ms)
            });
        }
        jvm.report().cause
    };
    assert_eq!(cause_after(&[100, 1700].repeat(8)), Cause::ErraticPauses);
    for calm in [&[900; 16][..], &[20, 20, 1700]] {
        assert!(matches!(cause_after(calm), Cause::HeapUsage { .. }));
    }
}

#[test]
fn so_do_many_collections_for_large_objects() {
    let mut jvm = Jvm::with_hot(600);
    jvm.gap_ms = 100;
    (0..30).for_each(|_| jvm.announce(by(YOUNG, "G1 Humongous Allocation", 1)));
    assert_eq!(
        (jvm.budget(), jvm.report().cause),
        (550, Cause::LargeObjects)
    );
}

#[test]
fn one_false_alarm_does_not_hide_the_next_growth() {
    let mut jvm = Jvm::with_hot(300);
    jvm.gap_ms = 100;
    [400, 880, 880, 400]
        .into_iter()
        .for_each(|used| jvm.collect(YOUNG, used));
    jvm.wait(20);
    (0..20).for_each(|step| jvm.collect(YOUNG, 400 + 8 * step));
    assert!(jvm.budget() < 520, "{}", jvm.budget());
}

#[test]
fn fast_growth_that_ends_below_the_threshold_leaves_state_its_room() {
    let mut jvm = Jvm::with_hot(100);
    jvm.gap_ms = 100;
    for used in [200, 400, 600, 600] {
        jvm.collect(YOUNG, used);
        assert!(jvm.budget() >= 200, "{}", jvm.budget());
    }
}

#[test]
fn parallel_is_under_gc_pressure_only_when_full_collections_follow_each_other() {
    let mut jvm = Jvm::new(660, 100);
    jvm.set_hot(480);
    let mut budget_after = |bean| {
        jvm.announce(Collection {
            used_bytes: 580 << 20,
            ..by(bean, "Ergonomics", 1)
        });
        jvm.budget()
    };
    let beans = [
        "PS MarkSweep",
        "PS Scavenge",
        "PS MarkSweep",
        "PS MarkSweep",
    ];
    assert_eq!(beans.map(&mut budget_after), [481, 481, 481, 430]);
}

#[test]
fn long_cycles_short_pauses_and_requested_collections_are_no_gc_pressure() {
    assert_eq!(
        after(600, 9, by("ZGC Cycles", "Allocation Rate", 3000)).0,
        600
    );
    assert_eq!(after(600, 9, by(YOUNG, "", 250)).0, 600);
    assert_eq!(after(600, 9, by(FULL, "System.gc()", 900)).0, 600);
}

#[test]
fn gc_pressure_leaves_a_heap_alone_that_is_half_empty() {
    assert_eq!(after(480, 9, by(YOUNG, "", 900)).0, 460);
    assert_eq!(after(400, 9, by(YOUNG, "", 900)).0, 600);
}

#[test]
fn batches_shrink_only_for_a_clear_excess_or_for_gc_pressure() {
    let pressed_at = |used, has_backend: bool| {
        let mut jvm = Jvm::with_hot(0);
        if !has_backend {
            jvm.budget.leave(jvm.member, jvm.now_ms);
        }
        jvm.collect(FULL, used);
        jvm.budget.is_pressed(jvm.now_ms)
    };
    for has_backend in [false, true] {
        let pressed = [720, 780].map(|used| pressed_at(used, has_backend));
        assert_eq!(pressed, [false, true]);
    }

    let mut jvm = Jvm::with_hot(100);
    jvm.announce(Collection {
        used_bytes: 200 << 20,
        ..by(FULL, "G1 Compaction Pause", 100)
    });
    assert!(jvm.budget.is_pressed(jvm.now_ms));
    jvm.wait(3);
    assert!(!jvm.budget.is_pressed(jvm.now_ms));
}
