//! Reads, writes and scans of plain records.

use std::hint::black_box;

use criterion::Criterion;
use spillway_engine::store::{Store, batch};

use crate::fixture::{Contents, Fixture, GROUPS, Place, STATE, entries, home};

const VALUE_BYTES: usize = 100;

const RECORDS: Contents = Contents {
    name: "records",
    scarce_bytes_per_entry: 36,
    add,
};

pub fn bench(criterion: &mut Criterion, place: Place) {
    let absent = entries();
    let mut each = |operation, time: &dyn Fn(&mut Fixture, u64) -> _| {
        RECORDS.bench(criterion, place, operation, 1, |bencher, fixture| {
            bencher.iter_custom(|calls| time(fixture, calls));
        });
    };
    each("get_hit", &|Fixture { store, walk, .. }, calls| {
        walk.time(calls, |number, _| assert!(get(store, number)))
    });
    each("get_miss", &|Fixture { store, walk, .. }, calls| {
        walk.time(calls, |number, _| assert!(!get(store, absent + number)))
    });
    each("overwrite", &|Fixture { store, walk, .. }, calls| {
        walk.time(calls, |number, pass| put(store, number, pass))
    });
    each("insert", &|Fixture { store, walk, .. }, calls| {
        walk.time_and_undo(
            calls,
            |number, _| add(store, absent + number),
            |number| take(store, absent + number),
        )
    });
    each("take", &|Fixture { store, walk, .. }, calls| {
        walk.time_and_undo(
            calls,
            |number, _| take(store, number),
            |number| add(store, number),
        )
    });
    each("delete", &|Fixture { store, walk, .. }, calls| {
        walk.time_and_undo(
            calls,
            |number, _| delete(store, number),
            |number| add(store, number),
        )
    });
    // Scans never use the mapping.
    if place != Place::Mapped {
        let records = entries();
        RECORDS.bench(criterion, place, "scan", records, |bencher, fixture| {
            bencher.iter(|| assert_eq!(scan(&fixture.store), records));
        });
    }
}

fn key(number: u64) -> [u8; 16] {
    u128::from(number).to_be_bytes()
}

/// Copies the value out, as the bridge does.
fn get(store: &Store, number: u64) -> bool {
    let value = store.get(home(number), &key(number), |found| {
        <[u8; VALUE_BYTES]>::try_from(found.value).unwrap()
    });
    black_box(value.unwrap()).is_some()
}

fn add(store: &Store, number: u64) {
    put(store, number, 0);
}

/// Each pass writes other bytes, since the store drops a write that changes nothing.
fn put(store: &Store, number: u64, pass: u64) {
    let value = [pass as u8; VALUE_BYTES];
    store.put(home(number), &key(number), &value, None).unwrap();
}

fn take(store: &Store, number: u64) {
    let (stamp, _) = store.take(home(number), &key(number)).unwrap();
    assert!(stamp.is_some());
}

fn delete(store: &Store, number: u64) {
    store.remove(home(number), &key(number)).unwrap();
}

/// Freezes a view and counts its records.
fn scan(store: &Store) -> u64 {
    let (mut view, mut count) = (store.freeze(&[STATE], 0).unwrap(), 0);
    for group in 0..GROUPS {
        while let Some(records) = view.next_batch(home(group.into())).unwrap() {
            count += batch::records(&records).count() as u64;
        }
    }
    count
}
