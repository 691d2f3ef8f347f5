//! Timer queues and directories against a plain ordered map, under seeded random work.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use spillway_engine::store::{Error, PartitionId, SlotMemory, Stamp, Store, Ties, View, batch};
use spillway_engine::{DiskQuota, SpillOptions};
use tempfile::TempDir;

type Model = BTreeMap<Vec<u8>, u16>;

const STATE: u16 = 2;
const GROUPS: u16 = 5;

fn open(memory_bytes: usize, quota_bytes: u64) -> (Store, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let (dirs, quota) = (vec![dir.path().to_owned()], DiskQuota::new(quota_bytes));
    (
        Store::open(
            &SlotMemory::new(memory_bytes),
            &SpillOptions::new(dirs, quota),
        )
        .unwrap(),
        dir,
    )
}

fn home(number: u32) -> PartitionId {
    PartitionId {
        state: STATE,
        group: number as u16 % GROUPS,
    }
}

/// Mostly short, and now and then longer than a page.
fn key(number: u32) -> Vec<u8> {
    number.to_be_bytes().repeat(if number.is_multiple_of(97) {
        700
    } else {
        1 + number as usize % 9
    })
}

fn read(mut view: View) -> Model {
    let mut members = Model::new();
    for group in 0..GROUPS {
        while let Some(records) = view
            .next_batch(PartitionId {
                state: STATE,
                group,
            })
            .unwrap()
        {
            for (key, _) in batch::records(&records) {
                assert!(members.insert(key.into(), group).is_none());
            }
        }
    }
    members
}

fn take_first(store: &Store, model: &mut Model) {
    let first = store.take_first_timers(STATE).unwrap();
    assert_eq!(first.is_empty(), model.is_empty());
    for (key, _) in batch::records(&first) {
        assert!(model.pop_first().unwrap().0 == key);
    }
}

#[test]
fn matches_an_ordered_map() {
    for (seed, keys) in [(1, 40), (2, 3000), (3, 200_000)] {
        let (store, _dir) = open(2 << 20, u64::MAX);
        let (mut rng, mut model) = (Rng::with_seed(seed), Model::new());
        for removals in [5, 50, 90] {
            let (view, frozen) = (store.freeze(&[STATE], 0).unwrap(), model.clone());
            for _ in 0..keys / 2 + 2000 {
                let number = rng.u32(..keys);
                let (id, key) = (home(number), key(number));
                if rng.u32(..100) < removals {
                    assert_eq!(
                        store.remove_timer(id, &key).unwrap(),
                        model.remove(&key).is_some(),
                        "seed {seed}"
                    );
                } else {
                    assert_eq!(
                        store.add_timer(id, &key, Stamp(0)).unwrap(),
                        model.insert(key, id.group).is_none(),
                        "seed {seed}"
                    );
                }
                if rng.u32(..500) == 0 {
                    take_first(&store, &mut model);
                }
            }
            assert_eq!(store.stats().unwrap().live.entries, model.len() as u64);
            assert!(read(view) == frozen, "seed {seed}");
        }
        while !model.is_empty() {
            take_first(&store, &mut model);
        }
        let stats = store.stats().unwrap();
        assert_eq!(
            (stats.live.entries, stats.memory_bytes, stats.file_bytes),
            (0, 0, 0)
        );
    }
}

/// A timestamp and then a key, as Flink's timers are.
fn timer(timestamp: u64, number: u32) -> Vec<u8> {
    [&timestamp.to_be_bytes()[..], &number.to_be_bytes()].concat()
}

#[test]
fn timers_leave_in_order_with_their_stamps_however_they_came() {
    const COUNT: u32 = 60_000;
    let orders: [fn(u32) -> u64; 5] = [
        |number| number.into(),
        |number| (COUNT - number).into(),
        |number| (number / 20_000).into(),
        |number| u64::from(number.reverse_bits()) << 32,
        // A full bucket, and then timers that come down towards it.
        |number| (if number < 5000 { number } else { !number }).into(),
    ];
    let runs = orders.map(|order| [(order, Ties::ByBytes), (order, Ties::ByKeyGroup)]);
    for &(timestamp, ties) in runs.as_flattened() {
        let (store, _dir) = open(1 << 20, u64::MAX);
        store.declare_timers(STATE, ties).unwrap();
        let mut expected = BTreeMap::new();
        for number in 0..COUNT {
            let (id, timer) = (home(number), timer(timestamp(number), number));
            assert!(store.add_timer(id, &timer, Stamp(number)).unwrap());
            let value = [&number.to_be_bytes()[..], &id.group.to_be_bytes()].concat();
            let group = (ties == Ties::ByKeyGroup).then_some(id.group);
            expected.insert((timestamp(number), group, timer), value);
        }
        let stats = store.stats().unwrap();
        assert!(stats.bookkeeping_bytes < stats.live.bytes / 14, "{stats:?}");
        while !expected.is_empty() {
            let first = store.take_first_timers(STATE).unwrap();
            assert!((1..4 << 10).contains(&first.len()));
            for (timer, value) in batch::records(&first) {
                let ((_, _, first), its_value) = expected.pop_first().unwrap();
                assert_eq!((&first[..], &its_value[..]), (timer, value));
            }
        }
    }
}

#[test]
fn buckets_that_deletions_have_thinned_out_are_merged() {
    const COUNT: u32 = 200_000;
    let orders: [fn(u32) -> u32; 2] = [|step| step, |step| COUNT - 1 - step];
    for order in orders {
        let (store, _dir) = open(64 << 20, u64::MAX);
        let mut model = Model::new();
        for number in 0..COUNT {
            let timer = timer(number.into(), number);
            store.add_timer(home(number), &timer, Stamp(0)).unwrap();
            model.insert(timer, home(number).group);
        }
        for number in (0..COUNT).map(order).filter(|number| number % 1000 != 0) {
            let timer = timer(number.into(), number);
            assert!(store.remove_timer(home(number), &timer).unwrap());
            model.remove(&timer);
        }
        let stats = store.stats().unwrap();
        assert!(stats.memory_bytes < 300 << 10, "{stats:?}");
        while !model.is_empty() {
            take_first(&store, &mut model);
        }
    }
}

#[test]
fn timers_that_come_and_go_at_the_head_leave_no_copies_behind() {
    let (store, _dir) = open(64 << 20, u64::MAX);
    for number in 0..1000 {
        (store.add_timer(home(number), &timer(1, number), Stamp(0))).unwrap();
    }
    store.take_first_timers(STATE).unwrap();
    for number in 1000..100_000 {
        let (id, timer) = (home(number), timer(1, number));
        assert!(store.add_timer(id, &timer, Stamp(0)).unwrap());
        assert!(store.remove_timer(id, &timer).unwrap());
    }
    assert!(store.stats().unwrap().bookkeeping_bytes < 200 << 10);
}

#[test]
fn a_failed_change_stops_the_store() {
    let (store, _dir) = open(0, 0);
    assert!(matches!(
        store.add_timer(home(1), b"key", Stamp(0)),
        Err(Error::Space(_))
    ));
    assert!(matches!(
        store.take_first_timers(STATE),
        Err(Error::Poisoned(_))
    ));
}

#[test]
fn a_directory_lists_each_map_from_any_key_on() {
    let (store, _dir) = open(1 << 20, u64::MAX);
    let (mut rng, mut model, id) = (Rng::with_seed(4), BTreeSet::new(), home(3));
    let pick =
        |rng: &mut Rng| [rng.u64(..3).to_be_bytes().to_vec(), key(rng.u32(..20_000))].concat();
    for removals in [10, 95] {
        for _ in 0..100_000 {
            let key = pick(&mut rng);
            if rng.u32(..100) < removals {
                store.unlist_key(id, &key).unwrap();
                model.remove(&key);
            } else {
                assert_eq!(store.list_key(id, &key).unwrap(), model.insert(key));
            }
        }
        for _ in 0..2000 {
            let (from, limit) = (pick(&mut rng), rng.usize(1..100));
            let listed = store.listed_keys(id, &from, limit).unwrap();
            let count = batch::records(&listed).count();
            let mut expected = model
                .range(from.clone()..)
                .take_while(|key| key[..8] == from[..8]);
            assert!(batch::records(&listed).all(|(key, _)| key == expected.next().unwrap()));
            assert!(
                count == limit
                    || count < limit && (listed.len() >= 16 << 10 || expected.next().is_none())
            );
        }
        assert_eq!(
            store.stats().unwrap().live.entries,
            0,
            "keys are not entries"
        );
    }
}
