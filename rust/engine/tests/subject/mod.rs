//! A store on a disk that counts its traffic.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use spillway_engine::store::{PartitionId, SlotMemory, Store};
use spillway_engine::{DiskQuota, FileAccess, SpillOptions};
use tempfile::TempDir;

use crate::disk::{Fault, Kind, disk_with};

#[derive(Default)]
pub struct Traffic {
    written_bytes: AtomicUsize,
    pub read_bytes: AtomicUsize,
    pub reads: AtomicUsize,
    /// Whether the files are said to have left the page cache.
    pub is_uncached: AtomicBool,
}

/// A store that is checked against its slot's budget after every write.
pub struct Subject {
    pub store: Store,
    pub groups: u64,
    pub budget_bytes: usize,
    pub memory: Arc<SlotMemory>,
    pub traffic: Arc<Traffic>,
    dir: TempDir,
}

impl Subject {
    pub fn new(budget_bytes: usize, groups: u64, access: FileAccess) -> Self {
        Self::open(SlotMemory::new(budget_bytes), budget_bytes, groups, access)
    }

    pub fn neighbour(&self) -> Self {
        Self::open(
            self.memory.clone(),
            self.budget_bytes,
            self.groups,
            FileAccess::Mapped,
        )
    }

    fn open(memory: Arc<SlotMemory>, budget_bytes: usize, groups: u64, access: FileAccess) -> Self {
        let (dir, traffic) = (tempfile::tempdir().unwrap(), Arc::new(Traffic::default()));
        let mut options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
        let counts = Arc::clone(&traffic);
        options.access = access;
        options.disk = disk_with(move |call| {
            let bytes_of = |kind| call.len * usize::from(call.kind == kind);
            counts
                .written_bytes
                .fetch_add(bytes_of(Kind::Write), Relaxed);
            counts.read_bytes.fetch_add(bytes_of(Kind::Read), Relaxed);
            counts.reads.fetch_add(bytes_of(Kind::Read).min(1), Relaxed);
            (call.kind == Kind::IsCached && counts.is_uncached.load(Relaxed)).then_some(Fault::Torn)
        });
        let store = Store::open_seeded(&memory, &options, 1).unwrap();
        Self {
            store,
            groups,
            budget_bytes,
            memory,
            traffic,
            dir,
        }
    }

    pub fn home(&self, key: u64) -> PartitionId {
        let group = (key % self.groups) as u16;
        PartitionId { state: 0, group }
    }

    pub fn put(&self, key: u64, version: u8) {
        let put = self
            .store
            .put(self.home(key), &key.to_be_bytes(), &[version; 8], None);
        assert!(
            put.is_ok() && self.memory.used_bytes() <= self.budget_bytes,
            "at key {key}"
        );
    }

    pub fn fill(&self, keys: u64) {
        (0..keys).for_each(|key| self.put(key, 0));
    }

    pub fn remove(&self, key: u64) {
        self.store
            .remove(self.home(key), &key.to_be_bytes())
            .unwrap();
        assert!(self.memory.used_bytes() <= self.budget_bytes);
    }

    pub fn version(&self, key: u64) -> Option<u8> {
        let read = self
            .store
            .get(self.home(key), &key.to_be_bytes(), |it| it.value[0]);
        read.unwrap()
    }

    pub fn index_file_bytes(&self) -> usize {
        self.store.stats().unwrap().index_file_bytes as usize
    }

    /// What `work` writes to files, for each of its operations.
    pub fn written_per(&self, operations: u64, work: impl FnOnce()) -> u64 {
        self.traffic.written_bytes.store(0, Relaxed);
        work();
        self.traffic.written_bytes.load(Relaxed) as u64 / operations
    }

    pub fn files(&self) -> usize {
        self.dir.path().read_dir().unwrap().count()
    }
}
