//! The store: serialized entries in managed memory and spill files.
//!
//! Entries are grouped into *partitions*, one per state and key group. A partition has a hash
//! index and a set of *extents*, runs of records that start in memory and move to a file whole.
//! One lock guards a store. The task thread takes it for each call; a reader of a [`View`] takes
//! it once per extent.

pub mod batch;
mod changes;
mod deletions;
mod directory;
mod error;
mod expiry;
mod extent;
mod id;
mod index;
mod page;
mod partition;
mod queue;
mod record;
mod row;
mod slot_memory;
mod sorted;
mod space;
mod stamp;
mod table;
mod timers;
mod varint;
mod view;

use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::quality::RandomState;
use parking_lot::Mutex;
use spillway_memory::{DiskQuota, SpillSpace};

pub use self::error::Error;
pub use self::expiry::{Expired, Layout};
pub use self::id::PartitionId;
pub use self::row::Size;
pub use self::slot_memory::SlotMemory;
use self::space::Space;
pub use self::stamp::{Epoch, Stamp};
use self::table::Table;
pub use self::view::View;

/// The spilled state of one keyed backend. Clones share it.
///
/// An error from a write leaves the store whole, with the write either applied or not. After an
/// error from a sorted set or a bulk write, the store refuses further work.
#[derive(Clone)]
pub struct Store {
    table: Arc<Mutex<Table>>,
    memory: Arc<SlotMemory>,
    files: Arc<SpillSpace>,
}

/// What a store holds and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// All live records.
    pub live: Size,
    /// The live records of states that were marked loadable.
    pub loadable: Size,
    /// About how much the live records would add to a full checkpoint.
    pub snapshot_bytes: u64,
    /// Index and extents in managed memory.
    pub memory_bytes: u64,
    /// Blocks in spill files, garbage included.
    pub file_bytes: u64,
    /// Reads that found their record in memory.
    pub memory_reads: u64,
    /// Reads that found their record through a file's mapping.
    pub file_reads: u64,
}

impl Store {
    /// An empty store. Fails unless every directory takes a file.
    pub fn open(
        memory: &Arc<SlotMemory>,
        dirs: Vec<PathBuf>,
        quota: DiskQuota,
    ) -> Result<Self, Error> {
        Ok(Self::empty(memory, SpillSpace::new(dirs, quota)?))
    }

    fn empty(memory: &Arc<SlotMemory>, files: Arc<SpillSpace>) -> Self {
        let space = Space::new(Arc::clone(memory.pool()), Arc::clone(&files));
        let table = Arc::new(Mutex::new(Table::new(space)));
        memory.add_tenant(&table);
        Self {
            table,
            memory: Arc::clone(memory),
            files,
        }
    }

    /// Passes the key's value to `read`, if it has one.
    #[inline]
    pub fn get<T>(
        &self,
        id: PartitionId,
        key: &[u8],
        read: impl FnOnce(Found<'_>) -> T,
    ) -> Result<Option<T>, Error> {
        self.with_table(|table| Ok(table.get(id, key).map(read)))
    }

    /// Sets the key's value. That is a change, unless the bytes stay as they are or the entry
    /// brings its own `stamp` from the heap.
    #[inline]
    pub fn put(
        &self,
        id: PartitionId,
        key: &[u8],
        value: &[u8],
        stamp: Option<Stamp>,
    ) -> Result<(), Error> {
        self.write(|table| table.put(id, key, value, stamp))
    }

    /// Deletes the key, and returns how many entries the partition then has.
    #[inline]
    pub fn remove(&self, id: PartitionId, key: &[u8]) -> Result<u64, Error> {
        self.write(|table| {
            table.remove(id, key);
            Ok(table.entries(id))
        })
    }

    /// Takes out an entry that moves to the heap. Returns its stamp, if it was there, and how many
    /// entries the partition then has.
    #[inline]
    pub fn take(&self, id: PartitionId, key: &[u8]) -> Result<(Option<Stamp>, u64), Error> {
        // An error after the removal would lose the stamp, so the tidying comes first.
        self.with_table(|table| {
            self.tidy(table)?;
            Ok((table.take(id, key), table.entries(id)))
        })
    }

    /// The records of one of the partition's extents as a [`batch`], empty if there are none.
    /// Removing them and asking again drains the partition without leaving garbage to clean.
    pub fn peek(&self, id: PartitionId) -> Result<Vec<u8>, Error> {
        self.with_table(|table| Ok(table.peek(id, 0)?.unwrap_or_default().1))
    }

    /// Removes what has expired by `cutoff_ms` from the first extent at or after `from_extent`.
    pub fn expire(
        &self,
        id: PartitionId,
        from_extent: usize,
        layout: Layout,
        cutoff_ms: i64,
    ) -> Result<Expired, Error> {
        self.write(|table| expiry::sweep(table, id, from_extent, layout, cutoff_ms))
    }

    /// A view of the given states as they are now, untouched by later writes. With `since` above
    /// zero it has only what changed in that epoch or later, and the deletions of those epochs
    /// that have ended, which must be [known](Self::changes_known_from).
    pub fn freeze(&self, states: &[u16], since: Epoch) -> Result<View, Error> {
        self.with_table(|table| Ok(View::new(self.clone(), table, states, since)))
    }

    /// How many entries the state has.
    pub fn entries(&self, state: u16) -> Result<u64, Error> {
        self.with_table(|table| Ok(table.state_entries(state)))
    }

    /// Says that the state's records can be turned into objects. Restored bytes cannot be until
    /// the job has registered their state. Returns the key groups in which it has records.
    pub fn mark_loadable(&self, state: u16) -> Result<Vec<u16>, Error> {
        self.with_table(|table| Ok(table.mark_loadable(state)))
    }

    /// The loadable partitions that have entries.
    pub fn loadable_partitions(&self) -> Result<Vec<(PartitionId, Size)>, Error> {
        self.with_table(|table| Ok(table.loadable_partitions().collect()))
    }

    /// Cleans one extent if garbage calls for it, and tells whether it did. Writes clean as they
    /// go; this is for garbage that a view held while they ran.
    pub fn clean(&self) -> Result<bool, Error> {
        self.with_table(|table| {
            let cleaned = table.clean()?;
            self.memory.make_room(table)?;
            Ok(cleaned)
        })
    }

    /// The current figures.
    pub fn stats(&self) -> Result<Stats, Error> {
        self.with_table(|table| Ok(table.stats()))
    }

    /// The caller cannot tell what a failed change did, so the store refuses work after one.
    fn change_set<T>(
        &self,
        change: impl FnOnce(&mut Table) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.write(change)
            .inspect_err(|_| self.table.lock().poison())
    }

    #[inline]
    fn write<T>(&self, change: impl FnOnce(&mut Table) -> Result<T, Error>) -> Result<T, Error> {
        self.with_table(|table| {
            let outcome = change(table)?;
            self.tidy(table)?;
            Ok(outcome)
        })
    }

    /// What follows every write.
    #[inline]
    fn tidy(&self, table: &mut Table) -> Result<(), Error> {
        table.clean_on_credit()?;
        self.memory.make_room(table)
    }

    #[inline]
    fn with_table<T>(&self, work: impl FnOnce(&mut Table) -> Result<T, Error>) -> Result<T, Error> {
        self.table.lock().guarded(work)
    }
}

/// The answer to a read.
pub struct Found<'a> {
    /// The entry's value.
    pub value: &'a [u8],
    /// A hash of the key that is stable for the life of the store.
    pub key_hash: u64,
}

/// Hashes keys. It is seeded afresh for each store, so hashes must never be written out.
#[derive(Default)]
struct KeyHasher(RandomState);

impl KeyHasher {
    #[inline]
    fn hash(&self, key: &[u8]) -> u64 {
        self.0.hash_one(key)
    }
}
