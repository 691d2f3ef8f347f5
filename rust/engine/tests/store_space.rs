//! How the store uses memory and disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use spillway_engine::store::{Error, PartitionId, SlotMemory, Store, batch};
use spillway_engine::{DiskQuota, SpillOptions};
use tempfile::TempDir;

const MIB: usize = 1 << 20;

fn open(memory: &Arc<SlotMemory>) -> (Store, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let dirs = vec![dir.path().to_owned()];
    (
        Store::open(memory, &SpillOptions::new(dirs, DiskQuota::new(u64::MAX))).unwrap(),
        dir,
    )
}

fn home(key: u64) -> PartitionId {
    PartitionId {
        state: 0,
        group: (key % 4) as u16,
    }
}

fn put(store: &Store, key: u64, version: u8) {
    store
        .put(home(key), &key.to_be_bytes(), &[version; 48], None)
        .unwrap();
}

fn version(store: &Store, key: u64) -> Option<u8> {
    store
        .get(home(key), &key.to_be_bytes(), |found| found.value[0])
        .unwrap()
}

fn fill(store: &Store, keys: u64, version: u8) {
    (0..keys).for_each(|key| put(store, key, version));
}

#[test]
fn updates_in_memory_take_no_new_space() {
    let (store, _dir) = open(&SlotMemory::new(64 * MIB));
    fill(&store, 50_000, 1);
    let before = store.stats().unwrap();
    fill(&store, 50_000, 2);
    assert_eq!(store.stats().unwrap(), before);
}

#[test]
fn unchanged_writes_leave_files_alone() {
    let (store, _dir) = open(&SlotMemory::new(2 * MIB));
    fill(&store, 50_000, 1);
    let before = store.stats().unwrap();
    assert!(before.file_bytes > 0);
    fill(&store, 50_000, 1);
    assert_eq!(store.stats().unwrap(), before);
}

#[test]
fn churn_stays_inside_the_budget_and_under_twice_the_live_size() {
    let memory = SlotMemory::new(4 * MIB);
    let (store, _dir) = open(&memory);
    fill(&store, 200_000, 0);
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..1_500_000 {
        let key = rng.u64(..200_000);
        put(&store, key, version(&store, key).unwrap() + 1);
        let stats = store.stats().unwrap();
        assert!(stats.file_bytes < 2 * stats.live.bytes, "{stats:?}");
        assert!(memory.used_bytes() <= 4 * MIB);
    }
    let stats = store.stats().unwrap();
    assert!(stats.file_reads > 4 * stats.memory_reads, "{stats:?}");
}

#[test]
fn the_index_takes_under_twenty_bytes_a_key_and_shrinks_with_them() {
    let (store, _dir) = open(&SlotMemory::new(64 * MIB));
    for key in 0..120_000 {
        put(&store, key, 0);
        assert!(
            key < 1000 || store.stats().unwrap().index_bytes < 20 * key,
            "at {key} keys"
        );
    }
    for key in 1000..120_000_u64 {
        store.remove(home(key), &key.to_be_bytes()).unwrap();
    }
    assert!(store.stats().unwrap().index_bytes <= 64 * 1000);
}

#[test]
fn extents_in_use_stay_in_memory() {
    let (store, _dir) = open(&SlotMemory::new(8 * MIB));
    fill(&store, 2000, 0);
    for key in 2000..250_000 {
        put(&store, key, 0);
        version(&store, key % 2000);
    }
    let stats = store.stats().unwrap();
    assert!(
        stats.file_bytes > stats.memory_bytes && stats.file_reads == 0,
        "{stats:?}"
    );
}

#[test]
fn an_idle_store_yields_memory_to_a_busy_one() {
    let memory = SlotMemory::new(8 * MIB);
    let ((idle, _idle_dir), (busy, _busy_dir)) = (open(&memory), open(&memory));
    fill(&idle, 80_000, 1);
    assert_eq!(idle.stats().unwrap().file_bytes, 0);

    fill(&busy, 90_000, 2);

    assert!(memory.used_bytes() <= 8 * MIB);
    assert!(busy.stats().unwrap().memory_bytes > 3 * MIB as u64);
    assert!((0..80_000).all(|key| version(&idle, key) == Some(1)));
}

#[test]
fn a_view_read_on_another_thread_is_untouched_by_writes_and_moves() {
    let memory = SlotMemory::new(4 * MIB);
    let (store, _dir) = open(&memory);
    fill(&store, 40_000, 1);
    let mut view = store.freeze(&[0], 0).unwrap();
    fill(&store, 40_000, 2);
    assert!(
        memory.used_bytes() <= 4 * MIB,
        "held extents still move to files"
    );

    let reader = thread::spawn(move || {
        let mut versions = Vec::new();
        for key in 0..4 {
            while let Some(records) = view.next_batch(home(key)).unwrap() {
                versions.extend(batch::records(&records).map(|(_, value)| value[0]));
            }
        }
        versions
    });
    (3..8).for_each(|version| fill(&store, 40_000, version));

    assert!(reader.join().unwrap() == [1; 40_000]);
}

#[test]
fn garbage_that_a_view_held_can_be_cleaned_afterwards() {
    let (store, _dir) = open(&SlotMemory::new(2 * MIB));
    fill(&store, 100_000, 1);
    let view = store.freeze(&[0], 0).unwrap();
    for key in (0..100_000_u64).filter(|key| key % 25 != 0) {
        store.remove(home(key), &key.to_be_bytes()).unwrap();
    }
    drop(view);

    while store.clean().unwrap() {}

    assert!(store.stats().unwrap().file_bytes < MIB as u64);
    assert!(
        (0..100_000)
            .step_by(25)
            .all(|key| version(&store, key) == Some(1))
    );
}

#[test]
fn only_marked_states_count_as_loadable() {
    let (store, _dir) = open(&SlotMemory::new(MIB));
    let restored = PartitionId { state: 1, group: 0 };
    fill(&store, 3, 0);
    store.put(restored, b"key", b"value", None).unwrap();
    assert_eq!(store.mark_loadable(0).unwrap(), [0, 1, 2]);

    let stats = store.stats().unwrap();
    assert_eq!((stats.live.entries, stats.loadable.entries), (4, 3));
    let loadable = store.loadable_states().unwrap();
    assert_eq!(loadable, [(0, stats.loadable)]);
}

#[test]
fn a_panic_poisons_the_store() {
    let (store, _dir) = open(&SlotMemory::new(MIB));
    put(&store, 0, 0);
    let read_and_panic = || store.get(home(0), &[0; 8], |_| panic!("injected"));

    assert!(catch_unwind(AssertUnwindSafe(read_and_panic)).is_err());

    assert!(matches!(
        store.put(home(0), b"k", b"v", None),
        Err(Error::Poisoned(_))
    ));
}

#[test]
fn a_view_knows_the_keys_it_has_met_in_one_key_group() {
    let memory = SlotMemory::new(MIB);
    let (store, _dir) = open(&memory);
    let mut view = store.freeze(&[0], 0).unwrap();
    let met = [(0, b"a"), (0, b"b"), (0, b"a"), (1, b"a")];
    assert_eq!(
        met.map(|(group, key)| view.keep(group, key, key).unwrap()),
        [true, true, false, true]
    );
    drop(view);
    assert_eq!(memory.used_bytes(), 0);
}

#[test]
fn a_backlog_of_garbage_is_cleaned_in_step_with_writes() {
    let (store, _dir) = open(&SlotMemory::new(2 * MIB));
    fill(&store, 100_000, 1);
    let view = store.freeze(&[0], 0).unwrap();
    for key in (0..100_000_u64).filter(|key| key % 5 != 0) {
        store.remove(home(key), &key.to_be_bytes()).unwrap();
    }
    drop(view);
    let file_bytes = || store.stats().unwrap().file_bytes;
    let before = file_bytes();

    (0..100).for_each(|key| put(&store, 5 * key, 2));
    assert!(before - file_bytes() <= 3 << 16);

    (0..20_000).for_each(|key| put(&store, 5 * key, 3));
    assert!(file_bytes() < before / 2);
}
