//! The store against a plain map, under seeded random work. A failure names its seed.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use spillway_engine::store::{PartitionId, SlotMemory, Store, View, batch};
use spillway_engine::{DiskQuota, SpillOptions};
use tempfile::TempDir;

type Entries = BTreeMap<Vec<u8>, Vec<u8>>;
type Model = BTreeMap<PartitionId, Entries>;

const STATES: [u16; 2] = [0, 3];
/// The last two share a partition for as long as they are small.
const GROUPS: [u16; 3] = [0, 32_766, 32_767];

struct Run {
    rng: Rng,
    store: Store,
    model: Model,
    views: Vec<(View, Model)>,
    keys: u32,
    refused_writes: u32,
    memory: Arc<SlotMemory>,
    dir: TempDir,
}

impl Run {
    fn new(seed: u64, keys: u32, memory_bytes: usize, quota_bytes: u64) -> Self {
        let _ = env_logger::builder().is_test(true).try_init();
        println!("seed {seed}, {keys} keys, {memory_bytes} bytes of memory");
        let dir = tempfile::tempdir().unwrap();
        let memory = SlotMemory::new(memory_bytes);
        let dirs = vec![dir.path().to_owned()];
        Self {
            rng: Rng::with_seed(seed),
            store: Store::open(
                &memory,
                &SpillOptions::new(dirs, DiskQuota::new(quota_bytes)),
            )
            .unwrap(),
            model: Model::new(),
            views: Vec::new(),
            keys,
            refused_writes: 0,
            memory,
            dir,
        }
    }

    fn partition(&mut self) -> PartitionId {
        PartitionId {
            state: self.rng.choice(STATES).unwrap(),
            group: self.rng.choice(GROUPS).unwrap(),
        }
    }

    fn value(&mut self) -> Vec<u8> {
        let len = match self.rng.u32(..20_000) {
            0 => self.rng.usize(60_000..700_000),
            1..400 => self.rng.usize(..3000),
            400..8000 => self.rng.usize(..40),
            _ => 8,
        };
        vec![self.rng.u8(..4); len]
    }

    fn read(&self, id: PartitionId, key: &[u8]) -> Option<Vec<u8>> {
        self.store
            .get(id, key, |found| found.value.to_vec())
            .unwrap()
    }

    /// `removals` is the share of writes that remove, in percent.
    fn step(&mut self, removals: u32) {
        let id = self.partition();
        let key = self.rng.u32(..self.keys).to_string().into_bytes();
        let old = self.model.entry(id).or_default().get(&key).cloned();
        assert!(self.read(id, &key) == old);

        let value = self.value();
        let (result, new) = if self.rng.u32(..100) < removals {
            (self.store.remove(id, &key).map(Some), None)
        } else {
            (
                self.store.put(id, &key, &value, None).map(|()| None),
                Some(value),
            )
        };
        let now = self.read(id, &key);
        assert!(now == new || result.is_err() && now == old);
        let entries = self.model.get_mut(&id).unwrap();
        match now {
            Some(value) => entries.insert(key, value),
            None => entries.remove(&key),
        };
        match result {
            Ok(count) => assert!(count.is_none_or(|left| left == entries.len() as u64)),
            Err(_) => self.refused_writes += 1,
        }

        match self.rng.u32(..10_000) {
            0..2 => self.open_view(),
            2..12 => self.read_view(id),
            12 if !self.views.is_empty() => drop(self.views.remove(0)),
            _ => {}
        }
    }

    fn open_view(&mut self) {
        let mut view = self.store.freeze(&STATES, 0).unwrap();
        let mut expected = self.model.clone();
        let (id, mut parked) = (self.partition(), Vec::new());
        batch::push(&mut parked, b"parked", b"\0\0\0\0object");
        if view.park(id, &parked, false).is_ok() {
            expected
                .entry(id)
                .or_default()
                .insert(b"parked".into(), b"object".into());
        }
        self.views.push((view, expected));
    }

    fn read_view(&mut self, id: PartitionId) {
        if let Some((view, expected)) = self.rng.choice(&mut self.views) {
            assert!(read_partition(view, id) == expected.remove(&id).unwrap_or_default());
        }
    }

    /// Grows, churns, shrinks and churns again, then checks that everything is given back.
    fn finish(mut self, steps: u32) -> u32 {
        for removals in [5, 30, 95, 50] {
            (0..steps).for_each(|_| self.step(removals));
            let entries: usize = self.model.values().map(Entries::len).sum();
            assert_eq!(self.store.stats().unwrap().live.entries, entries as u64);
        }
        self.open_view();
        for (mut view, expected) in std::mem::take(&mut self.views) {
            for (id, entries) in expected {
                assert!(read_partition(&mut view, id) == entries);
            }
        }
        for (id, mut expected) in std::mem::take(&mut self.model) {
            while !expected.is_empty() {
                let records = self.store.peek(id).unwrap();
                assert!(!records.is_empty());
                for (key, value) in batch::records(&records) {
                    assert!(expected.remove(key).as_deref() == Some(value));
                    self.refused_writes += u32::from(self.store.remove(id, key).is_err());
                }
            }
            assert!(self.store.peek(id).unwrap().is_empty());
        }
        let stats = self.store.stats().unwrap();
        assert_eq!(
            (stats.live.bytes, stats.memory_bytes, stats.file_bytes),
            (0, 0, 0)
        );
        assert_eq!(self.memory.used_bytes(), 0);
        drop(self.store);
        assert_eq!(self.dir.path().read_dir().unwrap().count(), 0);
        self.refused_writes
    }
}

fn read_partition(view: &mut View, id: PartitionId) -> Entries {
    let mut entries = Entries::new();
    while let Some(records) = view.next_batch(id).unwrap() {
        for (key, value) in batch::records(&records) {
            assert!(entries.insert(key.into(), value.into()).is_none());
        }
    }
    entries
}

#[test]
fn matches_a_map_with_ample_memory() {
    for seed in 0..3 {
        assert_eq!(
            Run::new(seed, 12_000, 256 << 20, u64::MAX).finish(80_000),
            0
        );
    }
}

#[test]
fn matches_a_map_when_most_records_are_in_files() {
    for seed in 10..13 {
        assert_eq!(Run::new(seed, 8000, 1 << 20, u64::MAX).finish(60_000), 0);
    }
}

#[test]
fn matches_a_map_with_few_keys_and_no_memory() {
    for seed in 20..26 {
        assert_eq!(
            Run::new(seed, 1 << (seed - 19), 0, u64::MAX).finish(8000),
            0
        );
    }
}

#[test]
fn loses_nothing_when_the_disk_refuses_writes() {
    for seed in 30..33 {
        assert!(Run::new(seed, 4000, 256 << 10, 600 << 10).finish(20_000) > 0);
    }
}
