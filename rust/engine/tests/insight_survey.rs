//! Rates, the forecast for the disk, and advice that is put to the test on a simulated cache.

use std::collections::VecDeque;

use spillway_engine::insight::{Counts, HIT_TARGETS, Surroundings, Survey, Surveyor};
use spillway_engine::store::Size;
use spillway_engine::tiering::ReuseSampler;

mod draws;

const KEYS: u64 = 100_000;
const ENTRY_BYTES: u64 = 200;
const USABLE_SHARE: f64 = 0.5;

fn surveyor() -> Surveyor {
    Surveyor::new("test".to_owned(), USABLE_SHARE, true)
}

fn entries(entries: u64) -> Size {
    let bytes = entries * ENTRY_BYTES;
    Size { entries, bytes }
}

/// Runs a job that has the first `hot_keys` on the heap, beside some that it never uses.
fn advice(hot_keys: u64, around: Surroundings, next_key: &mut impl FnMut() -> u64) -> Survey {
    let (mut surveyor, mut reuse) = (surveyor(), ReuseSampler::default());
    let mut counts = Counts {
        heap: entries(hot_keys + 1000),
        spilled: entries(KEYS - hot_keys),
        ..Counts::default()
    };
    let mut run_second = |second: u64| {
        for _ in 0..KEYS {
            let key = next_key();
            counts.lookups += 1;
            if key >= hot_keys {
                counts.misses += 1;
                reuse.note_read(fastrand::Rng::with_seed(key).u64(..));
            }
        }
        reuse.resize(counts.spilled.entries);
        surveyor.survey(&[counts], &mut reuse, around, second * 1000)
    };
    (1..=30).map(&mut run_second).last().unwrap()
}

/// The hit rate of the same job with a cache that drops the least recently used entry.
fn hit_rate(hot_keys: u64, extra_heap_bytes: u64, next_key: &mut impl FnMut() -> u64) -> f64 {
    let capacity = (extra_heap_bytes as f64 * USABLE_SHARE) as u64 / ENTRY_BYTES;
    let mut uses = VecDeque::new();
    let mut queued = vec![0u32; KEYS as usize];
    let mut held = 0;
    let mut is_hit = || {
        let key = next_key();
        if key < hot_keys {
            return true;
        }
        let was_held = queued[key as usize] > 0;
        queued[key as usize] += 1;
        uses.push_back(key as usize);
        held += u64::from(!was_held);
        while held > capacity {
            let oldest = uses.pop_front().unwrap();
            queued[oldest] -= 1;
            held -= u64::from(queued[oldest] == 0);
        }
        was_held
    };
    let mut count_hits = |accesses| (0..accesses).filter(|_| is_hit()).count();
    count_hits(20 * KEYS);
    count_hits(5 * KEYS) as f64 / (5 * KEYS) as f64
}

fn assert_advice_holds(hot_keys: u64, tolerance: f64, mut next_key: impl FnMut() -> u64) {
    let survey = advice(hot_keys, Surroundings::default(), &mut next_key);
    for (target, bytes) in HIT_TARGETS.into_iter().zip(survey.extra_heap_bytes).take(2) {
        let reached = hit_rate(hot_keys, bytes, &mut next_key);
        println!("{bytes} bytes for {target} gave {reached:.4}");
        assert!((reached - target).abs() < tolerance);
    }
    assert_eq!(
        survey.extra_heap_bytes[2],
        2 * (KEYS - hot_keys) * ENTRY_BYTES
    );
}

#[test]
fn advice_holds_for_uniform_access() {
    assert_advice_holds(KEYS / 4, 0.01, draws::uniform(KEYS));
}

#[test]
fn advice_holds_for_zipf_with_and_without_its_first_ranks_on_the_heap() {
    assert_advice_holds(0, 0.01, draws::zipf(KEYS));
    assert_advice_holds(KEYS / 100, 0.01, draws::zipf(KEYS));
}

#[test]
fn advice_holds_for_a_busy_tenth_of_the_keys() {
    let (mut any, mut rng) = (draws::uniform(KEYS), fastrand::Rng::with_seed(3));
    assert_advice_holds(0, 0.03, || {
        if rng.f64() < 0.95 {
            rng.u64(..KEYS / 10)
        } else {
            any()
        }
    });
}

#[test]
fn a_scan_gains_in_proportion_and_spare_budget_is_used_first() {
    let around = Surroundings {
        spare_heap_bytes: KEYS / 10 * ENTRY_BYTES,
        ..Surroundings::default()
    };
    let mut keys = (0..KEYS).cycle();
    let survey = advice(KEYS / 2, around, &mut || keys.next().unwrap());
    let percent_of_keys = |bytes| (bytes as f64 * 50.0 / (KEYS * ENTRY_BYTES) as f64).round();
    assert_eq!(
        survey.extra_heap_bytes.map(percent_of_keys),
        [30.0, 37.0, 40.0]
    );
}

#[test]
fn a_target_that_is_met_needs_nothing_and_misses_without_reads_need_their_share() {
    let counts = Counts {
        heap: entries(1000),
        spilled: entries(1000),
        lookups: 1000,
        misses: 60,
        blind_misses: 60,
        ..Counts::default()
    };
    let [for_90, for_97, for_all] = surveyor()
        .survey(
            &[counts],
            &mut ReuseSampler::default(),
            Surroundings::default(),
            1000,
        )
        .extra_heap_bytes;
    assert_eq!((for_90, for_all), (0, 400_000));
    assert!(for_97.abs_diff(200_000) <= 1, "{for_97}");

    let mut silent = Surveyor::new("test".to_owned(), USABLE_SHARE, false);
    assert_eq!(
        silent
            .survey(
                &[counts],
                &mut ReuseSampler::default(),
                Surroundings::default(),
                1000
            )
            .extra_heap_bytes,
        [0; 3]
    );
}

#[test]
fn rates_are_per_state_and_summed_and_follow_a_change() {
    let mut surveyor = surveyor();
    let mut counts = [0, 1].map(|state| Counts {
        state,
        ..Counts::default()
    });
    let mut now_ms = 0;
    let mut run = |surveys, misses| {
        let step = |_| {
            counts[0].lookups += 200;
            counts[1].lookups += 600;
            counts[1].misses += misses;
            counts[1].written_bytes += 50;
            now_ms += 2000;
            surveyor.survey(
                &counts,
                &mut ReuseSampler::default(),
                Surroundings::default(),
                now_ms,
            )
        };
        (0..surveys).map(step).last().unwrap()
    };
    let figures = |survey: Survey| {
        let (total, [idle, busy]) = (survey.total, [survey.states[0], survey.states[1]]);
        let hit_rates = [total, idle, busy].map(|it| (100.0 * it.hit_rate()).round());
        (hit_rates, total.lookups.round(), busy.written_bytes.round())
    };
    assert_eq!(figures(run(1, 600)), ([25.0, 100.0, 0.0], 400.0, 25.0));
    assert_eq!(figures(run(100, 240)), ([70.0, 100.0, 60.0], 400.0, 25.0));
}

#[test]
fn the_forecast_is_for_whichever_room_ends_first() {
    let last_forecast = |room_at: fn(u64) -> Option<[u64; 2]>| {
        let mut surveyor = surveyor();
        let survey = |second| {
            let room_bytes = room_at(second);
            let around = Surroundings {
                room_bytes,
                ..Surroundings::default()
            };
            surveyor
                .survey(&[], &mut ReuseSampler::default(), around, 1000 * second)
                .seconds_until_full
        };
        (1..=100).map(survey).last().unwrap()
    };
    const NONE: u64 = i64::MAX as u64;
    assert_eq!(
        last_forecast(|at| Some([10_005 - 10 * at, NONE - 10 * at])),
        Some(900)
    );
    assert_eq!(
        last_forecast(|at| Some([10_005 - 10 * at, 1502 - 5 * at])),
        Some(200)
    );
    assert_eq!(last_forecast(|at| Some([10_000 + at, NONE - at])), None);
    assert_eq!(last_forecast(|at| (at < 100).then(|| [1000 - at; 2])), None);
}
