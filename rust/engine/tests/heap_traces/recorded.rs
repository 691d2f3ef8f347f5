//! Runs of the soak test's burst on real collectors, with a 512 MiB heap.
//!
//! A line is what the budget logs of a collection: time, bean, cause, duration, whether a marking
//! had ended, and then in KiB the usage, the state and all that state had dropped. At the line
//! `user code`, the job begins to take 40% of the heap over 5 s. State does not follow the budget
//! here, so only the budget's first answers mean anything.

use spillway_engine::heap::{BackendUsage, Collection, Footprint, HeapBudget, HeapLimits};

use crate::DEFAULTS;

const MAX_BYTES: u64 = 512 << 20;

/// Budgets as shares of the heap, each with its time, before user code takes heap and after.
fn replay(trace: &str, tenured_max_bytes: u64) -> [Vec<(u64, f64)>; 2] {
    let limits = HeapLimits {
        max_bytes: MAX_BYTES,
        tenured_max_bytes,
    };
    let mut budget = HeapBudget::new(limits, MAX_BYTES / 8);
    let member = budget.join(DEFAULTS);
    let mut dropped_bytes = 0;
    let (before, after) = trace.split_once("user code\n").unwrap();
    [before, after].map(|lines| {
        let take = |line: &str| {
            let fields: Vec<_> = line.split(',').collect();
            let number = |at: usize| fields[at].parse::<u64>().unwrap();
            let now_ms = number(0);
            let mut usage = BackendUsage {
                footprint: Footprint {
                    hot_bytes: number(6) << 10,
                    frozen_bytes: 0,
                },
                dropped_bytes: (number(7) << 10) - dropped_bytes,
                ..BackendUsage::default()
            };
            budget.report(member, usage, now_ms);
            dropped_bytes += std::mem::take(&mut usage.dropped_bytes);
            let collection = Collection {
                bean: fields[1],
                cause: fields[2],
                ended_ms: now_ms,
                duration_ms: number(3),
                old_marked: number(4) == 1,
                used_bytes: number(5) << 10,
                ..Collection::default()
            };
            budget.collected(collection, now_ms);
            let budget_share = budget.report(member, usage, now_ms);
            (now_ms, budget_share.budget_bytes as f64 / MAX_BYTES as f64)
        };
        lines.lines().map(take).collect()
    })
}

/// The budget is steady and at least `least` for the last 5 s before user code takes heap, and is
/// down by a tenth of the heap within `answer_ms` of the first collection after that.
fn assert_steady_then_cut(trace: &str, tenured_max_bytes: u64, least: f64, answer_ms: u64) {
    let [before, after] = replay(trace, tenured_max_bytes);
    let (end_ms, level) = *before.last().unwrap();
    assert!(level >= least, "{level}");
    for (at_ms, budget) in before
        .into_iter()
        .filter(|(at_ms, _)| at_ms + 5000 > end_ms)
    {
        assert!(
            (budget - level).abs() < 0.05,
            "{budget} at {at_ms} ms, and then {level}"
        );
    }
    let cut = after.iter().find(|(_, budget)| *budget < level - 0.1);
    assert!(
        cut.is_some_and(|(at_ms, _)| at_ms - after[0].0 <= answer_ms),
        "{after:?}"
    );
}

#[test]
fn g1() {
    assert_steady_then_cut(include_str!("g1.csv"), MAX_BYTES, 0.5, 1500);
}

#[test]
fn parallel() {
    assert_steady_then_cut(include_str!("parallel.csv"), MAX_BYTES / 3 * 2, 0.35, 2500);
}

#[test]
fn zgc() {
    assert_steady_then_cut(include_str!("zgc.csv"), MAX_BYTES, 0.2, 3500);
}
