//! What a prefetch saves an operation, on a disk whose page cache the test can empty.

#[path = "../../memory/tests/support/disk.rs"]
mod disk;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use spillway_engine::store::{
    CollectionKind, ListScan, MapScan, Need, PartitionId, SlotMemory, Store, batch,
};
use spillway_engine::{DiskQuota, FileAccess, SpillOptions};
use tempfile::TempDir;

use self::disk::{Call, Fault, Kind, disk_with};

const PAGE_BYTES: u64 = 4096;
const VALUES: PartitionId = PartitionId { state: 0, group: 0 };
const LISTS: PartitionId = PartitionId { state: 1, group: 0 };
const MAPS: PartitionId = PartitionId { state: 3, group: 0 };

/// The pages of the one file that have been read or read ahead.
#[derive(Default)]
struct Cache {
    pages: HashSet<u64>,
    /// The reads that found a page missing.
    waits: usize,
}

impl Cache {
    fn hear(&mut self, call: Call<'_>) -> Option<Fault> {
        let pages = call.offset / PAGE_BYTES..(call.offset + call.len as u64).div_ceil(PAGE_BYTES);
        match call.kind {
            Kind::IsCached if !self.pages.contains(&pages.start) => return Some(Fault::Torn),
            Kind::ReadAhead => self.pages.extend(pages),
            Kind::Read => {
                let known = self.pages.len();
                self.pages.extend(pages);
                self.waits += usize::from(self.pages.len() > known);
            }
            _ => {}
        }
        None
    }
}

struct Subject {
    store: Store,
    cache: Arc<Mutex<Cache>>,
    _dir: TempDir,
}

impl Subject {
    fn new(memory_bytes: usize) -> Self {
        let (dir, cache) = (tempfile::tempdir().unwrap(), Arc::<Mutex<Cache>>::default());
        let heard = Arc::clone(&cache);
        let options = SpillOptions {
            access: FileAccess::Pread,
            has_helpers: false,
            disk: disk_with(move |call| heard.lock().hear(call)),
            ..SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX))
        };
        let store = Store::open_seeded(&SlotMemory::new(memory_bytes), &options, 1).unwrap();
        store.declare(LISTS.state, CollectionKind::Lists).unwrap();
        store.declare(MAPS.state, CollectionKind::Maps).unwrap();
        Self {
            store,
            cache,
            _dir: dir,
        }
    }

    fn with_values(memory_bytes: usize, keys: u32) -> Self {
        let it = Self::new(memory_bytes);
        for key in (0..keys).map(u32::to_be_bytes) {
            it.store.put(VALUES, &key, &key.repeat(20), None).unwrap();
        }
        it
    }

    /// 200 lists and maps of 20 elements each, whose parts lie far apart.
    fn with_collections() -> Self {
        let it = Self::new(256 << 10);
        for element in 0..20_u8 {
            for key in (0..200).map(u32::to_be_bytes) {
                it.store.append(LISTS, &key, &[element; 300], true).unwrap();
                let mut entry = Vec::new();
                batch::push(&mut entry, &[element], &[element; 1000]);
                it.store.map_put(MAPS, &key, &entry).unwrap();
            }
        }
        assert_eq!(it.scan_map(&0_u32.to_be_bytes()), 20);
        // Its directory goes to the file too.
        for key in (0..5000).map(u32::to_be_bytes) {
            it.store.put(VALUES, &key, &[0; 200], None).unwrap();
        }
        it
    }

    fn read(&self, key: &[u8]) {
        let is_right = self.store.get(VALUES, key, |it| it.value == key.repeat(20));
        assert_eq!(is_right.unwrap(), Some(true));
    }

    fn scan_list(&self, key: &[u8]) -> usize {
        let scan = ListScan {
            number: None,
            from: 0,
            limit: usize::MAX,
            unless_oversize: false,
        };
        let mut page = Vec::new();
        self.store.scan_list(LISTS, key, scan, &mut page).unwrap();
        batch::records(&page[24..]).count()
    }

    fn scan_map(&self, key: &[u8]) -> usize {
        let scan = MapScan {
            number: None,
            after: None,
            limit: 128,
            with_elements: true,
        };
        let mut page = Vec::new();
        self.store.scan_map(MAPS, key, scan, &mut page).unwrap();
        batch::records(&page[8..]).count()
    }

    /// How often `work` waits for the disk, for a hundred keys that each find the cache empty.
    fn waits(&self, work: impl Fn(&[u8])) -> usize {
        let waits_for = |key: u32| {
            *self.cache.lock() = Cache::default();
            work(&key.to_be_bytes());
            self.cache.lock().waits
        };
        (0..100).map(waits_for).sum()
    }

    /// Returns the rounds that it took.
    fn prefetch(&self, id: PartitionId, key: &[u8], need: Need<'_>) -> u32 {
        let is_ready = |round: &u32| self.store.prefetch(id, key, need, *round).unwrap();
        (0..8).find(is_ready).expect("no chain is that long")
    }
}

#[test]
fn a_value_takes_one_round_and_then_its_read_does_not_wait() {
    let it = Subject::with_values(1 << 20, 30_000);

    assert_eq!(it.waits(|key| it.read(key)), 100);
    let prefetched = it.waits(|key| {
        assert_eq!(it.prefetch(VALUES, key, Need::Entry), 1);
        it.read(key);
        assert_eq!(it.prefetch(VALUES, key, Need::Entry), 0);
    });
    assert_eq!(prefetched, 0);
}

#[test]
fn an_index_in_a_file_takes_one_more_round() {
    let it = Subject::with_values(128 << 10, 60_000);
    assert!(it.store.stats().unwrap().index_file_bytes > 0);

    let plain = it.waits(|key| it.read(key));
    let prefetched = it.waits(|key| {
        assert!(it.prefetch(VALUES, key, Need::Entry) <= 2);
        it.read(key);
    });

    // A run of slots may go on into the next page.
    assert!(plain > 150 && prefetched < 5, "{plain} {prefetched}");
}

#[test]
fn what_is_in_memory_or_nowhere_is_ready_at_once_and_counts_as_no_read() {
    let it = Subject::with_values(1 << 20, 30_000);
    let before = it.store.stats().unwrap();

    for key in [29_999, 30_000].map(u32::to_be_bytes) {
        assert_eq!(it.prefetch(VALUES, &key, Need::Entry), 0);
        assert_eq!(it.prefetch(MAPS, &key, Need::Elements), 0);
    }

    assert_eq!(it.store.stats().unwrap(), before);
    assert!(it.cache.lock().pages.is_empty());
}

#[test]
fn the_rounds_lead_from_a_root_to_the_parts_that_are_needed() {
    let it = Subject::with_collections();
    let get = |key: &[u8]| {
        let check = |element: &[u8]| assert_eq!(element, [7; 1000]);
        assert!(it.store.map_get(MAPS, key, &[7], check).unwrap().found);
    };

    assert!(it.waits(get) >= 200);
    let of_elements = it.waits(|key| {
        assert!(it.prefetch(MAPS, key, Need::Element(&[7])) >= 2);
        get(key);
    });
    let of_lists = it.waits(|key| {
        it.prefetch(LISTS, key, Need::Elements);
        assert_eq!(it.scan_list(key), 20);
    });
    let of_maps = it.waits(|key| {
        it.prefetch(MAPS, key, Need::Elements);
        assert_eq!(it.scan_map(key), 20);
    });

    assert_eq!((of_elements, of_lists), (0, 0));
    // A map's keys may go on in the next leaf of the directory.
    assert!(of_maps < 30, "{of_maps}");
}

#[test]
fn an_iteration_starts_the_reads_of_its_parts_together() {
    let it = Subject::with_collections();
    it.waits(|key| _ = it.scan_list(key));

    let of_lists = it.waits(|key| assert_eq!(it.scan_list(key), 20));
    let of_maps = it.waits(|key| assert_eq!(it.scan_map(key), 20));

    // One by one, the parts alone would be 2,000.
    assert!(of_lists <= 200 && of_maps <= 500, "{of_lists} {of_maps}");
}

#[test]
fn a_view_reads_its_next_extent_ahead() {
    let it = Subject::with_values(1 << 20, 100_000);
    let (mut view, mut records) = (it.store.freeze(&[VALUES.state], 0).unwrap(), 0);
    *it.cache.lock() = Cache::default();

    while let Some(batch) = view.next_batch(VALUES).unwrap() {
        records += batch::records(&batch).count();
    }

    let cache = it.cache.lock();
    assert_eq!(records, 100_000);
    assert!(
        cache.pages.len() > 2000 && cache.waits <= 1,
        "{}",
        cache.waits
    );
}

#[test]
fn a_store_whose_every_read_is_prefetched_still_knows_that_it_meets_the_disk() {
    let it = Subject::with_values(1 << 20, 30_000);
    let meets_disk_after = |empties_cache| {
        for key in (0..20_000).map(|it: u32| (it % 1000).to_be_bytes()) {
            if empties_cache {
                it.cache.lock().pages.clear();
            }
            it.prefetch(VALUES, &key, Need::Entry);
            it.read(&key);
        }
        it.store.stats().unwrap().meets_disk
    };

    assert_eq!([true, false].map(meets_disk_after), [true, false]);
}

#[test]
fn an_extent_that_is_being_worked_through_is_read_whole() {
    let it = Subject::with_values(4 << 20, 150_000);
    let waits_after = |prefetched: [u32; 4]| {
        *it.cache.lock() = Cache::default();
        for key in prefetched.map(u32::to_be_bytes) {
            assert_eq!(it.prefetch(VALUES, &key, Need::Entry), 1);
        }
        it.read(&(prefetched[0] + 300).to_be_bytes());
        it.cache.lock().waits
    };

    assert_eq!(waits_after([10_000, 20_000, 30_000, 40_000]), 1);
    assert_eq!(waits_after([50_000, 50_060, 50_120, 50_180]), 0);
}
