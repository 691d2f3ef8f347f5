//! What a backend is told to do, given where it stands. The budget is 500 MiB of a 1000 MiB heap.

use spillway_engine::heap::{BudgetShare, Cause, Footprint};
use spillway_engine::store::Size;
use spillway_engine::tiering::{Controller, Directive, HeapAccount, Mode, Report, Work};

#[derive(Clone, Copy, Default)]
struct Case {
    hot_mib: u64,
    pinned_mib: u64,
    others_mib: u64,
    spilled_mib: u64,
    relaxed: bool,
    outbid: bool,
    danger_share: f64,
}

fn hot(hot_mib: u64) -> Case {
    Case {
        hot_mib,
        ..Case::default()
    }
}

fn footprint(hot_mib: u64, case: Case) -> Footprint {
    Footprint {
        hot_bytes: hot_mib << 20,
        frozen_bytes: case.pinned_mib << 20,
    }
}

fn direct(controller: &mut Controller, case: Case) -> Directive {
    let report = Report {
        footprint: footprint(case.hot_mib, case),
        spilled: Size {
            entries: case.spilled_mib,
            bytes: case.spilled_mib << 20,
        },
        ..Report::default()
    };
    controller.direct(report, budget_share(case))
}

fn budget_share(case: Case) -> BudgetShare {
    BudgetShare {
        budget_bytes: 500 << 20,
        all: footprint(case.hot_mib + case.others_mib, case),
        backends: 40,
        heap_max_bytes: 1000 << 20,
        usage_share: 0.5,
        danger_share: case.danger_share,
        relaxed: case.relaxed,
        outbid: case.outbid,
        claim_bytes: 0,
        cause: Cause::HeapUsage { spill_share: 0.7 },
    }
}

fn controller(mode: Mode) -> Controller {
    Controller::new("test".into(), mode, false, 0)
}

#[test]
fn a_backend_may_take_the_room_that_all_leave() {
    let directive = direct(
        &mut controller(Mode::Auto),
        Case {
            others_mib: 300,
            ..hot(50)
        },
    );
    assert_eq!(
        (directive.work, directive.admit_below_bytes),
        (Work::Rest, 200 << 20)
    );
}

#[test]
fn backends_report_before_they_have_taken_the_room_between_them() {
    let report_after_kib =
        |mib| direct(&mut controller(Mode::Auto), hot(mib)).report_after_bytes >> 10;
    assert_eq!([100, 495].map(report_after_kib), [256, 128]);
}

#[test]
fn state_that_cannot_all_fit_returns_at_a_pace() {
    let report = Report {
        spilled: Size {
            entries: 20_000_000,
            bytes: 640_000_000,
        },
        ..Report::default()
    };
    let directive = controller(Mode::Auto).direct(report, budget_share(hot(0)));
    assert_eq!(
        (directive.work, directive.admit_below_bytes),
        (Work::Rest, 256 * 120)
    );
}

#[test]
fn eviction_starts_past_the_slack_and_ends_at_the_budget() {
    let mut controller = controller(Mode::Auto);
    let work = [505, 510, 505, 500].map(|mib| direct(&mut controller, hot(mib)).work);
    assert_eq!(work, [Work::Rest, Work::Evict, Work::Evict, Work::Rest]);
}

#[test]
fn each_backend_evicts_its_share_of_the_excess() {
    let mut controller = controller(Mode::Auto);
    direct(
        &mut controller,
        Case {
            others_mib: 450,
            ..hot(150)
        },
    );

    let plan = controller.plan(
        &[HeapAccount {
            state: 0,
            heap_bytes: 150 << 20,
            accesses: 1,
        }],
        &[],
    );
    assert_eq!(
        plan.iter().map(|step| step.bytes).collect::<Vec<_>>(),
        [25 << 20]
    );
}

#[test]
fn whoever_grows_past_the_budget_owes_more_than_it_added() {
    let mut controller = controller(Mode::Auto);
    direct(&mut controller, hot(600));
    assert_eq!(direct(&mut controller, hot(600)).owed_bytes, 0);
    assert_eq!(direct(&mut controller, hot(610)).owed_bytes, 20 << 20);
}

#[test]
fn a_hot_table_that_serves_nothing_is_emptied_and_then_left_alone() {
    let work = [100_000, 10].map(|hot_entries| {
        let report = Report {
            footprint: footprint(100, hot(0)),
            hot_entries,
            misses: 10_000_000,
            spilled: Size {
                entries: 1 << 20,
                bytes: 10 << 30,
            },
            ..Report::default()
        };
        controller(Mode::Auto)
            .direct(report, budget_share(hot(100)))
            .work
    });
    assert_eq!(work, [Work::Evict, Work::Rest]);
}

#[test]
fn slices_grow_with_the_danger_up_to_a_bound() {
    let mut controller = controller(Mode::Auto);
    direct(&mut controller, hot(600));
    let owed_kib = [0.0, 0.03, 0.06, 0.3].map(|danger_share| {
        direct(
            &mut controller,
            Case {
                danger_share,
                ..hot(600)
            },
        )
        .owed_bytes
            >> 10
    });
    assert_eq!(owed_kib, [0, 512, 2048, 2048]);
}

#[test]
fn snapshots_are_parked_only_when_the_heap_has_no_room_for_them() {
    let work = |hot_mib, pinned_mib| {
        direct(
            &mut controller(Mode::Auto),
            Case {
                pinned_mib,
                ..hot(hot_mib)
            },
        )
        .work
    };
    assert_eq!(work(200, 200), Work::Rest);
    assert_eq!(work(500, 40), Work::Rest);
    assert_eq!(work(500, 60), Work::Park);
}

#[test]
fn loading_starts_when_usage_is_low_and_all_fits_and_then_goes_on() {
    let mut controller = controller(Mode::Auto);
    let mut work = |spilled_mib, relaxed| {
        direct(
            &mut controller,
            Case {
                spilled_mib,
                relaxed,
                ..hot(200)
            },
        )
        .work
    };
    assert_eq!(work(100, false), Work::Rest);
    assert_eq!(work(290, true), Work::Rest);
    assert_eq!(work(100, true), Work::Load);
    assert_eq!(work(50, false), Work::Load);
    assert_eq!(work(0, true), Work::Rest);
    assert_eq!(
        work(59, false),
        Work::Load,
        "a remnant needs no low reading"
    );
}

#[test]
fn idle_state_keeps_room_free_for_busy_state_and_does_not_load_into_it() {
    let work = |others_mib, outbid| {
        let case = Case {
            others_mib,
            outbid,
            spilled_mib: 1,
            relaxed: true,
            ..hot(200)
        };
        direct(&mut controller(Mode::Auto), case).work
    };
    assert_eq!(work(295, true), Work::Evict);
    assert_eq!(work(268, true), Work::Rest);
    assert_eq!(work(100, true), Work::Load);
    assert_eq!(work(295, false), Work::Load);
}

#[test]
fn forced_modes_ignore_the_budget() {
    let never = direct(
        &mut controller(Mode::Never),
        Case {
            spilled_mib: 900,
            ..hot(900)
        },
    );
    assert_eq!(
        (never.work, never.admit_below_bytes),
        (Work::Load, u64::MAX)
    );
    assert_eq!(
        direct(&mut controller(Mode::Always), hot(0)).admit_below_bytes,
        0
    );

    let mut random = controller(Mode::Random);
    let rolled: Vec<_> = (0..50).map(|_| direct(&mut random, hot(1)).work).collect();
    assert!(
        [Work::Park, Work::Evict, Work::Load]
            .iter()
            .all(|work| rolled.contains(work))
    );
}

#[test]
fn a_seed_replays_the_random_mode() {
    let run = |seed| {
        let mut random = Controller::new("test".into(), Mode::Random, false, seed);
        [(); 50].map(|()| direct(&mut random, hot(1)))
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn the_modes_for_testing_keep_the_write_back_cache_small() {
    let entries = |mode| direct(&mut controller(mode), hot(0)).cache_entries;
    assert_eq!(
        [Mode::Auto, Mode::Never, Mode::Always].map(entries),
        [32, 32, 0]
    );
    assert!(entries(Mode::Random) < 8);
}

#[test]
fn one_record_may_pin_most_of_the_budget_until_eviction_falls_behind() {
    let mut controller = controller(Mode::Auto);
    let at_budget = direct(&mut controller, hot(500));
    assert!((400 << 20..500 << 20).contains(&at_budget.record_pin_bytes));
    let far_over = direct(&mut controller, hot(600));
    assert_eq!(far_over.record_pin_bytes, (500 << 20) / 2 / 40);
}
