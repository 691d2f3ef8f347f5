//! The budget in a closed loop with models of the collectors.

use crate::jvm::{Collector, Jvm, Load};

const G1S: [Collector; 2] = [Collector::G1(0.45), Collector::G1(0.78)];
const BUSY: Load = Load {
    new_state: 0.0,
    churn: 0.0,
    user_growth: 0.0,
    user_garbage: 0.0,
    allocation: 0.2,
};
const BURST: Load = Load {
    new_state: 0.5,
    ..BUSY
};
const GREED: Load = Load {
    user_growth: 0.08,
    ..BURST
};

fn every_jvm() -> impl Iterator<Item = (Collector, Jvm)> {
    let collectors = G1S.into_iter().chain([Collector::Serial, Collector::Zgc]);
    collectors.flat_map(|it| [128, 512, 32_768].map(|heap_mib| (it, Jvm::new(it, heap_mib))))
}

#[test]
fn a_burst_fills_much_of_the_heap_and_then_the_budget_stands_still() {
    for (collector, mut jvm) in every_jvm() {
        jvm.run(40, BURST);
        let load = Load {
            churn: 0.02,
            ..BUSY
        };
        jvm.run(60, load);
        let (lowest, highest) = jvm.run(600, load);
        assert!(
            lowest > 0.35 && highest - lowest < 0.03,
            "{collector:?}: {lowest} to {highest}"
        );
    }
}

#[test]
fn user_code_can_take_two_fifths_of_the_heap_in_five_seconds() {
    for (collector, mut jvm) in every_jvm() {
        jvm.run(20, BURST);
        jvm.run(5, GREED);
        jvm.run(20, BURST);
        assert!(jvm.hot + jvm.user < 0.75, "{collector:?}: {}", jvm.hot);
        assert!(
            !G1S.contains(&collector) || jvm.full_collections == 0,
            "{collector:?}"
        );
    }
}

#[test]
fn state_returns_when_that_data_dies_even_if_no_collection_shows_it() {
    for (collector, mut jvm) in every_jvm() {
        jvm.run(20, BURST);
        jvm.run(5, GREED);
        jvm.run(20, BUSY);
        assert!(jvm.hot < 0.25, "{collector:?}: {}", jvm.hot);
        jvm.release_user_data(0.4);
        jvm.run(150, BUSY);
        assert!(jvm.hot > 0.3, "{collector:?}: {}", jvm.hot);
    }
}

#[test]
fn data_that_stays_is_probed_ever_more_seldom() {
    let mut jvm = Jvm::new(Collector::Serial, 512);
    jvm.run(20, BURST);
    jvm.run(5, GREED);
    jvm.run(3600, BUSY);
    let before = jvm.full_collections;
    jvm.run(3 * 3600, BUSY);
    assert!(
        (1..=8).contains(&(jvm.full_collections - before)),
        "{}",
        jvm.full_collections - before
    );
}

#[test]
fn state_that_grows_slowly_to_half_of_the_heap_does_not_spill() {
    for (collector, mut jvm) in every_jvm() {
        let load = Load {
            churn: 0.03,
            user_garbage: 0.005,
            allocation: 0.05,
            ..BUSY
        };
        for _ in 0..100 {
            jvm.run(
                1,
                Load {
                    new_state: 0.005,
                    ..load
                },
            );
            assert!(jvm.spilled < 1e-9, "{collector:?} at {}", jvm.hot);
        }
        let (lowest, _) = jvm.run(300, load);
        assert!(lowest > 0.5, "{collector:?}: {lowest}");
    }
}

#[test]
fn a_job_whose_own_objects_die_old_keeps_its_state_on_the_heap() {
    for collector in G1S {
        let mut jvm = Jvm::new(collector, 512);
        let load = Load {
            user_garbage: 0.06,
            ..BURST
        };
        jvm.run(120, load);
        let (lowest, highest) = jvm.run(600, load);
        assert!(
            lowest > 0.3 && highest - lowest < 0.05,
            "{collector:?}: {lowest} to {highest}"
        );
    }
}
