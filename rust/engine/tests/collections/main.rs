//! Lists and maps beside plain models of them, and what their operations cost.

mod costs;
mod lifetimes;
mod model;

use spillway_engine::store::{
    CollectionKind, ListScan, MapScan, PartitionId, SlotMemory, Store, batch,
};
use spillway_memory::{DiskQuota, SpillOptions};
use tempfile::TempDir;

/// One that starts as a guest in a shared partition, and outgrows that.
const GROUP: u16 = 300;
const LISTS: PartitionId = PartitionId {
    state: 0,
    group: GROUP,
};
const MAPS: PartitionId = PartitionId {
    state: 2,
    group: GROUP,
};
const NO_NUMBER: u64 = u64::MAX;

type Chunks = Vec<(u64, Vec<u8>)>;
type Entries = Vec<(Vec<u8>, Vec<u8>)>;

struct Subject {
    store: Store,
    _dir: TempDir,
}

impl Subject {
    fn new(memory_bytes: usize) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
        let store = Store::open_seeded(&SlotMemory::new(memory_bytes), &options, 1).unwrap();
        for (id, kind) in [(LISTS, CollectionKind::Lists), (MAPS, CollectionKind::Maps)] {
            store.declare(id.state, kind).unwrap();
            store.mark_loadable(id.state).unwrap();
        }
        Self { store, _dir: dir }
    }

    fn put(&self, key: &[u8], map_key: &[u8], element: &[u8]) {
        let mut entry = Vec::new();
        batch::push(&mut entry, map_key, element);
        assert!(self.store.map_put(MAPS, key, &entry).unwrap().exists);
    }

    fn get(&self, key: &[u8], map_key: &[u8]) -> Option<Vec<u8>> {
        let mut element = None;
        let read = |bytes: &[u8]| element = Some(bytes.to_vec());
        let outcome = self.store.map_get(MAPS, key, map_key, read).unwrap();
        assert_eq!(outcome.found, element.is_some());
        element
    }

    /// The list's number, and its chunks.
    fn chunks(&self, key: &[u8], number: Option<u64>) -> Option<(u64, Chunks)> {
        let (mut from, mut chunks, mut page) = (0, Vec::new(), Vec::new());
        loop {
            let scan = ListScan {
                number,
                from,
                limit: 7,
                unless_oversize: false,
            };
            (self
                .store
                .scan_list(LISTS, key, scan, &mut page)
                .unwrap()
                .found)
                .then_some(())?;
            let [own, next, end] = [0, 8, 16].map(|at| number_in(&page[at..]));
            chunks
                .extend(batch::records(&page[24..]).map(|(it, all)| (number_in(it), all.to_vec())));
            if next == end {
                return Some((own, chunks));
            }
            from = next;
        }
    }

    fn list(&self, key: &[u8]) -> Option<Vec<u8>> {
        let (_, chunks) = self.chunks(key, None)?;
        Some(
            chunks
                .into_iter()
                .map(|(_, it)| it)
                .collect::<Vec<_>>()
                .join(&b','),
        )
    }

    /// The map's number, and its entries in the order in which they come.
    fn entries(&self, key: &[u8], number: Option<u64>) -> Option<(u64, Entries)> {
        let (mut entries, mut page) = (Entries::new(), Vec::new());
        loop {
            let after = entries.last().map(|(key, _)| &key[..]);
            let scan = MapScan {
                number,
                after,
                limit: 9,
                with_elements: true,
            };
            let outcome = self.store.scan_map(MAPS, key, scan, &mut page).unwrap();
            outcome.found.then_some(())?;
            entries.extend(batch::records(&page[8..]).map(|(key, it)| (key.to_vec(), it.to_vec())));
            if !outcome.has_more {
                return Some((number_in(&page), entries));
            }
        }
    }

    fn purge(&self) {
        self.store.release_cleared().unwrap();
        while self.store.purge_cleared().unwrap() {}
    }

    fn reads(&self) -> u64 {
        let stats = self.store.stats().unwrap();
        stats.memory_reads + stats.file_reads
    }
}

fn number_in(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(*bytes.first_chunk().unwrap())
}
