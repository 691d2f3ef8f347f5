//! Sweeps for expired records. Timestamps up to 100 have expired.

use spillway_engine::store::{
    CollectionKind, MapScan, PartitionId, SlotMemory, Store, SweepPosition, batch,
};
use spillway_memory::{DiskQuota, SpillOptions};
use tempfile::TempDir;

const ID: PartitionId = PartitionId { state: 0, group: 0 };

fn open(kind: Option<CollectionKind>) -> (Store, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
    let store = Store::open(&SlotMemory::new(1 << 20), &options).unwrap();
    if let Some(kind) = kind {
        store.declare(ID.state, kind).unwrap();
    }
    (store, dir)
}

fn stamped(stamp: i64) -> Vec<u8> {
    [&stamp.to_be_bytes()[..], b"user value"].concat()
}

fn keys_in(batch: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    batch::records(batch).map(|(key, _)| key.to_vec())
}

/// The keys that a whole sweep has removed, and those of the lists that it has handed back.
fn sweep(store: &Store) -> [Vec<Vec<u8>>; 2] {
    let (mut next, mut removed, mut stale) = (Some(SweepPosition::default()), vec![], vec![]);
    while let Some(from) = next {
        let expired = store.expire(ID, from, 100).unwrap();
        assert_eq!(expired.entries, store.entries(ID.state).unwrap());
        removed.extend(keys_in(&expired.removed));
        stale.extend(keys_in(&expired.stale_lists));
        next = (expired.next).map(|next| SweepPosition::from_bits(next.to_bits()));
    }
    [removed, stale].map(|mut keys| {
        keys.sort();
        keys
    })
}

#[test]
fn values_expire_in_memory_and_in_files() {
    let (store, _dir) = open(None);
    let stamps = (0..100_000_usize).map(|key| {
        let stamp = [i64::MIN, 100, 101, 102, 103, i64::MAX][key % 6];
        (key.to_be_bytes(), stamp)
    });
    for (key, stamp) in stamps.clone() {
        store.put(ID, &key, &stamped(stamp), None).unwrap();
    }
    let [removed, _] = sweep(&store);
    let expired = stamps.clone().filter(|(_, stamp)| *stamp <= 100);
    assert!(removed.into_iter().eq(expired.map(|(key, _)| key)));
    for (key, stamp) in stamps {
        let left = store.get(ID, &key, |found| found.value.to_vec()).unwrap();
        assert_eq!(left, (stamp > 100).then(|| stamped(stamp)));
    }
}

#[test]
fn maps_of_any_size_lose_expired_and_null_entries_and_go_when_empty() {
    for repeats in [1, 500] {
        let (store, _dir) = open(Some(CollectionKind::Maps));
        let maps: [&[_]; 3] = [
            &[Some(101)],
            &[Some(5), Some(200), None],
            &[Some(100), None],
        ];
        for (key, stamps) in maps.iter().enumerate() {
            for (map_key, stamp) in stamps.repeat(repeats).iter().enumerate() {
                let (element, mut entry) = (stamp.map(stamped), Vec::new());
                let element = element.map_or(vec![1], |element| [vec![0], element].concat());
                batch::push(&mut entry, &map_key.to_be_bytes(), &element);
                store.map_put(ID, &[key as u8], &entry).unwrap();
            }
        }
        assert_eq!(sweep(&store), [vec![vec![2]], vec![]]);
        for (key, stamp) in [(0, 101), (1, 200)] {
            let scan = MapScan {
                number: None,
                after: None,
                limit: 5000,
                with_elements: true,
            };
            let mut page = Vec::new();
            store.scan_map(ID, &[key], scan, &mut page).unwrap();
            let left: Vec<_> = batch::records(&page[8..]).map(|(_, it)| &it[1..]).collect();
            assert_eq!(left, vec![stamped(stamp); repeats]);
        }
    }
}

#[test]
fn lists_that_begin_with_an_expired_element_are_handed_back_untouched() {
    for length in [1, 500] {
        let (store, _dir) = open(Some(CollectionKind::Lists));
        for (key, first) in [(0, 100), (1, 101)] {
            for stamp in first..first + length {
                store.append(ID, &[key], &stamped(stamp), false).unwrap();
            }
        }
        let before = store.stats().unwrap().live;
        assert_eq!(sweep(&store), [vec![], vec![vec![0]]]);
        assert_eq!(store.stats().unwrap().live, before);
    }
}
