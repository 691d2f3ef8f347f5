//! A timer queue.

use std::time::{Duration, Instant};

use criterion::Criterion;
use spillway_engine::store::{Stamp, Store, batch};

use crate::fixture::{Contents, Fixture, Place, STATE, entries, home};

/// The fill's timestamps are scattered below this.
const SPAN: u64 = 1 << 32;

const TIMERS: Contents = Contents {
    name: "timers",
    scarce_bytes_per_entry: 22,
    add,
};

pub fn bench(criterion: &mut Criterion, place: Place) {
    let absent = entries();
    let mut each = |operation, time: &dyn Fn(&mut Fixture, u64) -> _| {
        TIMERS.bench(criterion, place, operation, 1, |bencher, fixture| {
            bencher.iter_custom(|calls| time(fixture, calls));
        });
    };
    each("insert", &|Fixture { store, walk, .. }, calls| {
        walk.time_and_undo(
            calls,
            |number, _| add(store, absent + number),
            |number| remove(store, absent + number),
        )
    });
    each("remove", &|Fixture { store, walk, .. }, calls| {
        walk.time_and_undo(
            calls,
            |number, _| remove(store, number),
            |number| add(store, number),
        )
    });
    each("pop", &|fixture, timers| time_pops(&fixture.store, timers));
}

/// A timestamp, and then the number as a key.
fn timer(number: u64) -> u128 {
    u128::from(number.wrapping_mul(0x9e37_79b1) % SPAN) << 64 | u128::from(number)
}

fn add(store: &Store, number: u64) {
    insert(store, timer(number));
}

fn insert(store: &Store, timer: u128) {
    let added = store.add_timer(home(timer as u64), &timer.to_be_bytes(), Stamp::born(0));
    assert!(added.unwrap());
}

fn remove(store: &Store, number: u64) {
    let removed = store.remove_timer(home(number), &timer(number).to_be_bytes());
    assert!(removed.unwrap());
}

/// Timers leave a few at a time, so the result is scaled to the count that was asked for. Each
/// goes back in after all others, outside the timing.
fn time_pops(store: &Store, timers: u64) -> Duration {
    let (mut popped, mut elapsed) = (0, Duration::ZERO);
    while popped < timers {
        let start = Instant::now();
        let first = store.take_first_timers(STATE).unwrap();
        elapsed += start.elapsed();
        assert!(!first.is_empty());
        for (timer, _) in batch::records(&first) {
            let timer = u128::from_be_bytes(timer.try_into().unwrap());
            insert(store, timer + (u128::from(SPAN) << 64));
            popped += 1;
        }
    }
    elapsed.mul_f64(timers as f64 / popped as f64)
}
