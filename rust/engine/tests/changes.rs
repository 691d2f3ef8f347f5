//! A view of changes, applied to an earlier state, gives the current one.

use std::collections::BTreeMap;

use fastrand::Rng;
use spillway_engine::store::{Epoch, PartitionId, SlotMemory, Stamp, Store, batch};
use spillway_engine::{DiskQuota, SpillOptions};
use tempfile::TempDir;

type Model = BTreeMap<(PartitionId, Vec<u8>), Vec<u8>>;

const VALUES: u16 = 0;
const TIMERS: u16 = 1;
const GROUPS: u16 = 3;

fn open(quota_bytes: u64) -> (Store, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let (dirs, quota) = (vec![dir.path().to_owned()], DiskQuota::new(quota_bytes));
    let store = Store::open(&SlotMemory::new(1 << 20), &SpillOptions::new(dirs, quota)).unwrap();
    store.raise_epoch().unwrap();
    store.log_deletions().unwrap();
    (store, dir)
}

fn home(state: u16, number: u32) -> PartitionId {
    PartitionId {
        state,
        group: (number % u32::from(GROUPS)) as u16,
    }
}

/// Returns how many deletions and how many records there were.
fn apply_changes(store: &Store, since: Epoch, model: &mut Model) -> (usize, usize) {
    let mut view = store.freeze(&[VALUES, TIMERS], since).unwrap();
    let (mut deletions, mut records) = (0, 0);
    for id in
        (0..GROUPS).flat_map(|group| [VALUES, TIMERS].map(|state| PartitionId { state, group }))
    {
        while let Some(keys) = view.next_deletions(id).unwrap() {
            for (key, _) in batch::records(&keys) {
                model.remove(&(id, key.into()));
                deletions += 1;
            }
        }
        while let Some(changed) = view.next_batch(id).unwrap() {
            for (key, value) in batch::records(&changed) {
                model.insert((id, key.into()), value.into());
                records += 1;
            }
        }
    }
    (deletions, records)
}

#[test]
fn changes_since_any_epoch_bring_that_epoch_up_to_date() {
    let (store, _dir) = open(u64::MAX);
    let (mut rng, mut model) = (Rng::with_seed(1), Model::new());
    let mut at_start_of = vec![Model::new(), Model::new()];
    for epoch in 1..25 {
        for _ in 0..rng.choice([0, 30, 20_000]).unwrap() {
            let number = rng.u32(..15_000);
            let (id, key) = (home(rng.u16(..2), number), number.to_be_bytes());
            let value = vec![
                rng.u8(..2);
                if id.state == VALUES {
                    rng.usize(100..102)
                } else {
                    0
                }
            ];
            let deletes = rng.u8(..3) == 0;
            match (id.state, deletes) {
                (VALUES, true) => drop(store.remove(id, &key).unwrap()),
                (VALUES, false) => store.put(id, &key, &value, None).unwrap(),
                (_, true) => drop(store.remove_timer(id, &key).unwrap()),
                (_, false) => drop(store.add_timer(id, &key, Stamp::born(epoch)).unwrap()),
            }
            if deletes {
                model.remove(&(id, key.into()));
            } else {
                model.insert((id, key.into()), value);
            }
        }
        assert_eq!(store.raise_epoch().unwrap(), epoch + 1);
        at_start_of.push(model.clone());
        let since = rng.u32(store.changes_known_from().unwrap()..=epoch);
        let mut updated = at_start_of[since as usize].clone();
        apply_changes(&store, since, &mut updated);
        assert!(updated == model, "epoch {epoch}, since {since}");
        store
            .forget_changes_before(epoch.saturating_sub(6))
            .unwrap();
    }
}

#[test]
fn moves_unchanged_writes_and_short_lives_are_no_changes() {
    let (store, _dir) = open(u64::MAX);
    let id = home(VALUES, 0);
    for key in [b"moved", b"same!", b"gone!", b"other"] {
        store.put(id, key, b"old", None).unwrap();
    }
    let since = store.raise_epoch().unwrap();
    let (stamp, _) = store.take(id, b"moved").unwrap();
    store.put(id, b"moved", b"old", stamp).unwrap();
    store.put(id, b"same!", b"old", None).unwrap();
    store.put(id, b"brief", b"one", None).unwrap();
    store.put(id, b"brief", b"two", None).unwrap();
    store.remove(id, b"brief").unwrap();
    store.remove(id, b"gone!").unwrap();
    store.put(id, b"other", b"new", None).unwrap();
    store.raise_epoch().unwrap();
    assert_eq!(apply_changes(&store, since, &mut Model::new()), (1, 1));
}

#[test]
fn a_log_that_outgrows_the_state_or_the_disk_is_dropped() {
    for quota_bytes in [u64::MAX, 0] {
        let (store, _dir) = open(quota_bytes);
        for number in 0..6000_u32 {
            let key = number.to_be_bytes().repeat(250);
            store
                .note_deletion(home(VALUES, number), &key, Stamp(0))
                .unwrap();
        }
        store.bound_log(2 << 20).unwrap();
        assert_eq!(
            store.changes_known_from().unwrap(),
            if quota_bytes == 0 { 2 } else { 1 }
        );
        store.bound_log(1 << 20).unwrap();
        assert_eq!(store.changes_known_from().unwrap(), 2);
        assert_eq!(store.stats().unwrap().file_bytes, 0);
    }
}
