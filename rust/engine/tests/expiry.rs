//! Sweeps for expired records. Timestamps up to 100 have expired.

use spillway_engine::store::{Layout, PartitionId, SlotMemory, Store, batch};
use spillway_engine::{DiskQuota, SpillOptions};

const ID: PartitionId = PartitionId { state: 0, group: 0 };

fn stamped(stamp: i64) -> Vec<u8> {
    [&stamp.to_be_bytes()[..], b"user value"].concat()
}

fn map(stamps: &[Option<i64>]) -> Vec<u8> {
    let mut entries = vec![0];
    for stamp in stamps {
        let flagged = stamp.map_or(vec![1], |stamp| [vec![0], stamped(stamp)].concat());
        batch::push(&mut entries, b"map key", &flagged);
    }
    entries
}

/// What is left of each value after a sweep, and the values that it handed back.
fn sweep(layout: Layout, values: &[Vec<u8>]) -> (Vec<Option<Vec<u8>>>, Vec<Vec<u8>>) {
    sweep_with(layout, true, values)
}

fn sweep_with(
    layout: Layout,
    removes: bool,
    values: &[Vec<u8>],
) -> (Vec<Option<Vec<u8>>>, Vec<Vec<u8>>) {
    let dir = tempfile::tempdir().unwrap();
    let dirs = vec![dir.path().to_owned()];
    let store = Store::open(
        &SlotMemory::new(1 << 20),
        &SpillOptions::new(dirs, DiskQuota::new(u64::MAX)),
    )
    .unwrap();
    for (key, value) in values.iter().enumerate() {
        store.put(ID, &key.to_le_bytes(), value, None).unwrap();
    }
    let (mut next_extent, mut lists) = (Some(0), Vec::new());
    while let Some(from_extent) = next_extent {
        let expired = store.expire(ID, from_extent, layout, removes, 100).unwrap();
        assert_eq!(expired.entries, store.stats().unwrap().live.entries);
        lists.extend(batch::records(&expired.unsettled).map(|(_, list)| list.to_vec()));
        next_extent = expired.next_extent;
    }
    let read = |key: usize| {
        store
            .get(ID, &key.to_le_bytes(), |found| found.value.to_vec())
            .unwrap()
    };
    ((0..values.len()).map(read).collect(), lists)
}

#[test]
fn values_expire_in_memory_and_in_files() {
    let stamps = (0..100_000).map(|key| [i64::MIN, 100, 101, 102, 103, i64::MAX][key % 6]);
    let (left, _) = sweep(
        Layout::Value,
        &stamps.clone().map(stamped).collect::<Vec<_>>(),
    );
    assert!(
        left.into_iter()
            .eq(stamps.map(|stamp| (stamp > 100).then(|| stamped(stamp))))
    );
}

#[test]
fn maps_lose_expired_and_null_entries_and_go_when_empty() {
    let maps = [
        map(&[Some(101)]),
        map(&[Some(5), Some(200), None]),
        map(&[Some(100), None]),
    ];
    let expected = vec![Some(map(&[Some(101)])), Some(map(&[Some(200)])), None];
    assert_eq!(sweep(Layout::Map, &maps).0, expected);
}

#[test]
fn what_only_java_can_settle_is_handed_back_untouched() {
    let whole = |time| [vec![0], stamped(time)].concat();
    let (head, null) = (vec![1; 25], vec![1]);
    for (layout, values, unsettled) in [
        (Layout::List, vec![whole(100), head.clone(), whole(101)], 2),
        (Layout::Map, vec![head], 1),
        (Layout::Element, vec![whole(100), null, whole(101)], 2),
    ] {
        let (left, handed_back) = sweep(layout, &values);
        assert!(left.into_iter().flatten().eq(values.iter().cloned()));
        assert_eq!(handed_back, values[..unsettled]);
    }
}

#[test]
fn a_sweep_that_must_not_remove_hands_back_all_that_has_expired() {
    for (layout, values) in [
        (Layout::Value, [stamped(100), stamped(101)]),
        (Layout::Map, [map(&[Some(5), Some(200)]), map(&[Some(101)])]),
    ] {
        let (left, handed_back) = sweep_with(layout, false, &values);
        assert!(left.into_iter().flatten().eq(values.iter().cloned()));
        assert_eq!(handed_back, values[..1]);
    }
}
