//! A filled store whose records are in a known place.

use std::env;

use criterion::{Bencher, Criterion, SamplingMode, Throughput};
use spillway_engine::store::{PartitionId, SlotMemory, Store};
use spillway_engine::{DiskQuota, FileAccess, SpillOptions};
use tempfile::TempDir;

use crate::walk::Walk;

pub const STATE: u16 = 0;
pub const GROUPS: u16 = 128;

const DEFAULT_ENTRIES: u64 = 1_000_000;
/// With fewer, what each key group takes for itself would push the index out of memory.
const MIN_ENTRIES: u64 = 100_000;
/// Room for any entry here, with its garbage.
const AMPLE_BYTES_PER_ENTRY: u64 = 1024;

/// Where the records are, and how they are read. The index is always in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Memory,
    Mapped,
    Pread,
}

/// What a store is filled with.
#[derive(Clone, Copy)]
pub struct Contents {
    pub name: &'static str,
    /// Managed memory that holds the index, but few of the records.
    pub scarce_bytes_per_entry: u64,
    pub add: fn(&Store, u64),
}

pub struct Fixture {
    pub store: Store,
    pub walk: Walk,
    _dir: TempDir,
}

impl Contents {
    /// Registers one benchmark, each of whose iterations handles `elements` entries. It has a
    /// store of its own, which is filled only if the command line selects it.
    pub fn bench(
        self,
        criterion: &mut Criterion,
        place: Place,
        operation: &str,
        elements: u64,
        routine: impl Fn(&mut Bencher<'_>, &mut Fixture),
    ) {
        let mut group = criterion.benchmark_group(format!("{}/{operation}", self.name));
        group.sampling_mode(SamplingMode::Flat);
        group.throughput(Throughput::Elements(elements));
        let mut fixture = None;
        group.bench_function(format!("{place:?}").to_lowercase(), |bencher| {
            let fixture = fixture.get_or_insert_with(|| self.fill(place));
            routine(bencher, fixture);
            verify(&fixture.store, place);
        });
        group.finish();
    }

    fn fill(self, place: Place) -> Fixture {
        let entries = entries();
        let dir = tempfile::tempdir().unwrap();
        let mut options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
        if place == Place::Pread {
            options.access = FileAccess::Pread;
        }
        let bytes_per_entry = match place {
            Place::Memory => AMPLE_BYTES_PER_ENTRY,
            Place::Mapped | Place::Pread => self.scarce_bytes_per_entry,
        };
        let memory = SlotMemory::new((entries * bytes_per_entry) as usize);
        let store = Store::open_seeded(&memory, &options, 1).unwrap();
        (0..entries).for_each(|number| (self.add)(&store, number));
        Fixture {
            store,
            walk: Walk::new(entries),
            _dir: dir,
        }
    }
}

/// The fill adds the entries with numbers below this.
pub fn entries() -> u64 {
    let entries = env::var("SPILLWAY_BENCH_ENTRIES").map_or(Ok(DEFAULT_ENTRIES), |it| it.parse());
    match entries {
        Ok(entries @ MIN_ENTRIES..) => entries,
        _ => panic!("SPILLWAY_BENCH_ENTRIES takes a whole number from {MIN_ENTRIES} on"),
    }
}

pub fn home(number: u64) -> PartitionId {
    PartitionId {
        state: STATE,
        group: (number % u64::from(GROUPS)) as u16,
    }
}

fn verify(store: &Store, place: Place) {
    let stats = store.stats().unwrap();
    let record_bytes = stats.memory_bytes - stats.index_bytes - stats.bookkeeping_bytes;
    let placed = match place {
        Place::Memory => stats.file_bytes == 0,
        Place::Mapped | Place::Pread => {
            stats.index_file_bytes == 0 && record_bytes < stats.live.bytes / 4
        }
    };
    assert!(placed, "the store is not as {place:?} requires: {stats:?}");
}
