//! Several backends, and several class loaders.

use spillway_engine::heap::{BackendUsage, Cause, Summary, Thresholds};

use crate::{DEFAULTS, FULL, Jvm, YOUNG, footprint};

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

#[test]
fn the_unmovable_objects_of_any_backend_count_twice() {
    let budget_beside = |unmovable_mib: u64| {
        let mut jvm = Jvm::with_hot(0);
        let other = jvm.budget.join(DEFAULTS);
        let usage = BackendUsage {
            unmovable_bytes: unmovable_mib << 20,
            ..footprint(500)
        };
        jvm.budget.report(other, usage, 0);
        (jvm.budget(), jvm.report().cause == Cause::LargeObjects)
    };
    assert_eq!(
        [0, 10, 200, 500].map(budget_beside),
        [(600, false), (590, false), (400, true), (300, true)]
    );
}

#[test]
fn idle_state_is_outbid_only_by_busy_state_that_has_spilled() {
    let is_outbid = |own_accesses, other_accesses, other_spilled_mib: u64| {
        let mut jvm = Jvm::with_hot(0);
        let other = jvm.budget.join(DEFAULTS);
        let usage = BackendUsage {
            accesses: other_accesses,
            spilled_heap_bytes: other_spilled_mib << 20,
            ..footprint(100)
        };
        jvm.budget.report(other, usage, 0);
        let own = BackendUsage {
            accesses: own_accesses,
            ..footprint(500)
        };
        jvm.budget.report(jvm.member, own, 0).outbid
    };
    assert!(is_outbid(1000, 1_000_000, 900));
    assert!(!is_outbid(1000, 1_000_000, 0));
    assert!(!is_outbid(100_000, 1_000_000, 900));
    assert!(!is_outbid(0, 1, 900));
}

#[test]
fn accesses_fade_by_the_time_that_their_backend_reports() {
    let is_outbid_after = |seconds: u64| {
        let mut jvm = Jvm::with_hot(0);
        let other = jvm.budget.join(DEFAULTS);
        let busy = BackendUsage {
            accesses: 1_000_000,
            spilled_heap_bytes: 900 << 20,
            ..footprint(100)
        };
        jvm.budget.report(other, busy, 0);
        jvm.budget.report(jvm.member, busy, 0);
        let idle = BackendUsage {
            nanos: seconds * 1_000_000_000,
            ..footprint(500)
        };
        jvm.budget.report(jvm.member, idle, 0).outbid
    };
    assert_eq!([1, 20].map(is_outbid_after), [false, true]);
}

#[test]
fn backends_that_have_spilled_claim_free_and_idle_heap_by_their_accesses() {
    let claim_mib = |other_accesses, other_spilled_mib: u64| {
        let mut jvm = Jvm::with_hot(0);
        let other = jvm.budget.join(DEFAULTS);
        let usage = |accesses, spilled_mib: u64| BackendUsage {
            accesses,
            spilled_heap_bytes: spilled_mib << 20,
            ..footprint(100)
        };
        (jvm.budget).report(other, usage(other_accesses, other_spilled_mib), 0);
        let budget_share = jvm.budget.report(jvm.member, usage(10_000, 900), 0);
        assert_eq!(budget_share.budget_bytes >> 20, 600);
        budget_share.claim_bytes >> 20
    };
    assert_eq!(claim_mib(30_000, 900), 100);
    assert_eq!(claim_mib(30_000, 0), 400);
    assert_eq!(claim_mib(0, 0), 500);
}

#[test]
fn the_lowest_budget_of_all_class_loaders_holds_but_is_not_passed_on() {
    let mut jvm = Jvm::with_hot(100);
    let neighbour = Summary {
        budget_bytes: 200 << 20,
        ..Summary::NONE
    };
    let own = jvm.budget.meet(neighbour, 0);
    assert_eq!((jvm.budget(), own.budget_bytes >> 20), (200, 600));
}

#[test]
fn a_neighbours_state_and_thresholds_count_and_its_leaving_is_no_growth() {
    let mut jvm = Jvm::with_hot(100);
    jvm.gap_ms = 100;
    let neighbour = Summary {
        footprint: footprint(300).footprint,
        dropped_bytes: 9000 << 20,
        spill_share: 0.6,
        ..Summary::NONE
    };

    let own = jvm.budget.meet(neighbour, 0);
    jvm.collect(YOUNG, 500);

    assert_eq!(own.footprint, footprint(100).footprint);
    assert_eq!((jvm.budget(), jvm.report().all.hot_bytes >> 20), (500, 400));

    jvm.budget.meet(Summary::NONE, jvm.now_ms);
    (0..3).for_each(|_| jvm.collect(YOUNG, 500));
    assert_eq!(jvm.budget(), 600);
}

#[test]
fn a_class_loader_with_only_sinks_binds_nobody_and_keeps_no_cut() {
    let mut jvm = Jvm::with_hot(0);
    jvm.budget.leave(jvm.member, 0);
    let neighbour = Summary {
        footprint: footprint(300).footprint,
        spill_share: 0.7,
        load_share: 0.5,
        ..Summary::NONE
    };
    jvm.budget.meet(neighbour, 0);
    jvm.collect(FULL, 950);
    assert_eq!(
        jvm.budget.meet(neighbour, jvm.now_ms).budget_bytes,
        u64::MAX
    );

    jvm.collect(FULL, 400);
    jvm.member = jvm.budget.join(DEFAULTS);
    assert_eq!(jvm.budget(), 600);
}
