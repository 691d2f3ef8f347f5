//! The store: serialized entries in managed memory and spill files.
//!
//! Entries are grouped into *partitions*, one per state and key group. A partition has a hash
//! index and a set of *extents*, runs of records that start in memory and move to files.
//! One lock guards a store. The task thread takes it for each call; a reader of a [`View`] takes
//! it once per extent, and the [`Background`] for each small step.

mod address;
mod background;
pub mod batch;
mod changes;
mod collections;
mod compression;
mod deletions;
mod error;
mod expiry;
mod extent;
mod hasher;
mod id;
mod index;
mod key_sets;
mod liveness;
mod outline;
mod page;
mod partition;
mod placement;
mod prefetch;
mod queue;
mod record;
mod restore;
mod row;
mod slot_memory;
mod sorted;
mod space;
mod stamp;
mod table;
mod timers;
mod varint;
mod view;

use std::sync::Arc;

use parking_lot::Mutex;
use spillway_memory::{SpillOptions, SpillSpace};

pub use self::background::{Background, Chore};
pub use self::collections::{CollectionKind, ListScan, MapScan, Outcome};
pub use self::compression::Compression;
pub use self::error::Error;
pub use self::expiry::{Expired, SweepPosition};
use self::hasher::KeyHasher;
pub use self::id::PartitionId;
pub use self::outline::Outline;
pub use self::prefetch::Need;
pub use self::restore::{BlockKind, Restorer};
pub use self::row::Size;
pub use self::slot_memory::SlotMemory;
use self::space::Space;
pub use self::stamp::{Epoch, Stamp};
use self::table::Table;
pub use self::timers::Ties;
pub use self::view::{Digests, SLICES_PER_GROUP, Selection, View};

/// One call of [`Store::clean`] brings things back from files until it has reached one of these.
const LOADS_PER_CALL: usize = 256;
const LOADED_BYTES_PER_CALL: u64 = 512 << 10;

/// The spilled state of one keyed backend. Clones share it.
///
/// An error from a write leaves the store whole, with the write either applied or not. After an
/// error from a timer queue, a sorted set, a collection or a bulk write, the store refuses further work.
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
    /// What counts against managed memory: index, extents, the log of deletions and their metadata.
    pub memory_bytes: u64,
    /// The part of that which is the index.
    pub index_bytes: u64,
    /// The part which is metadata on the Rust heap.
    pub bookkeeping_bytes: u64,
    /// The index that has overflowed to files.
    pub index_file_bytes: u64,
    /// Blocks in spill files, garbage included.
    pub file_bytes: u64,
    /// Dead records in memory and in files, which cleaning could reclaim.
    pub garbage_bytes: u64,
    /// Reads that found their record in memory.
    pub memory_reads: u64,
    /// Reads that found their record in a file.
    pub file_reads: u64,
    /// Whether reads have lately missed the page cache, so that it pays to [prefetch](Store::prefetch).
    pub meets_disk: bool,
}

impl Store {
    /// An empty store. Fails unless every directory takes a file.
    pub fn open(memory: &Arc<SlotMemory>, options: &SpillOptions) -> Result<Self, Error> {
        let files = SpillSpace::new(options)?;
        Ok(Self::empty(memory, files, KeyHasher::random()))
    }

    /// As [`Self::open`], but keys hash the same on every run, so that one can be replayed.
    pub fn open_seeded(
        memory: &Arc<SlotMemory>,
        options: &SpillOptions,
        seed: u64,
    ) -> Result<Self, Error> {
        let files = SpillSpace::new(options)?;
        Ok(Self::empty(memory, files, KeyHasher::seeded(seed)))
    }

    fn empty(memory: &Arc<SlotMemory>, files: Arc<SpillSpace>, hasher: KeyHasher) -> Self {
        let space = Space::new(memory, Arc::clone(&files), hasher);
        let table = Arc::new(Mutex::new(Table::new(space)));
        memory.add_tenant(&table);
        Self {
            table,
            memory: Arc::clone(memory),
            files,
        }
    }

    /// An empty store that draws on the same memory and files.
    fn scratch(&self) -> Self {
        Self::empty(&self.memory, Arc::clone(&self.files), KeyHasher::random())
    }

    /// A new store compresses nothing.
    pub fn set_compression(&self, compression: Compression) -> Result<(), Error> {
        self.with_table(|table| {
            table.codecs().set_compression(compression);
            Ok(())
        })
    }

    /// Passes the key's value to `read`, if it has one.
    #[inline]
    pub fn get<T>(
        &self,
        id: PartitionId,
        key: &[u8],
        read: impl FnOnce(Found<'_>) -> T,
    ) -> Result<Option<T>, Error> {
        self.with_table(|table| Ok(table.get(id, key)?.map(read)))
    }

    /// Sets the key's value. That is a change, unless the bytes stay as they are.
    ///
    /// An entry that the store is known to lack brings its own `stamp`. It is not searched for, so
    /// that a move from the heap does not wait for the disk when two hashes collide.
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

    /// Says that the key will soon be read, written or deleted, so that this finds the cache warm.
    #[inline]
    pub fn expect_search(&self, id: PartitionId, key: &[u8]) -> Result<(), Error> {
        self.with_table(|table| {
            table.expect_search(id, key);
            Ok(())
        })
    }

    /// Says that the key will be written or deleted, but only after a few more that are announced so.
    #[inline]
    pub fn expect_write(&self, id: PartitionId, key: &[u8]) -> Result<(), Error> {
        self.with_table(|table| {
            table.expect_write(id, key);
            Ok(())
        })
    }

    /// Deletes the key, and returns how many entries the partition then has.
    #[inline]
    pub fn remove(&self, id: PartitionId, key: &[u8]) -> Result<u64, Error> {
        self.write(|table| {
            table.remove(id, key)?;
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
            Ok((table.take(id, key)?, table.entries(id)))
        })
    }

    /// The records of one of the partition's extents as a [`batch`], empty if there are none.
    /// Removing them and asking again drains the partition without leaving garbage to clean.
    pub fn peek(&self, id: PartitionId) -> Result<Vec<u8>, Error> {
        self.with_table(|table| Ok(table.peek(id, 0)?.unwrap_or_default().1))
    }

    /// A view of the given states as they are now, untouched by later writes. Unless it
    /// selects everything, it also has the deletions of the selected epochs that have ended, which
    /// must be [known](Self::changes_known_from).
    pub fn freeze(&self, states: &[u16], selection: impl Into<Selection>) -> Result<View, Error> {
        self.files.check()?;
        self.with_table(|table| Ok(View::new(self.clone(), table, states, selection.into())))
    }

    /// How many entries the state has.
    pub fn entries(&self, state: u16) -> Result<u64, Error> {
        self.with_table(|table| Ok(table.state_entries(state)))
    }

    /// What the state's records take.
    pub fn state_bytes(&self, state: u16) -> Result<u64, Error> {
        self.with_table(|table| Ok(table.state_bytes(state)))
    }

    /// What the records of so many partitions take, from this one on.
    pub fn partition_bytes(&self, first: PartitionId, groups: u16) -> Result<u64, Error> {
        let ids = (first.group..).map(|group| PartitionId { group, ..first });
        self.with_table(|table| Ok(ids.take(groups.into()).map(|id| table.size(id).bytes).sum()))
    }

    /// Says that the state's records can be turned into objects. Restored bytes cannot be until
    /// the job has registered their state. Returns the key groups in which it has records.
    pub fn mark_loadable(&self, state: u16) -> Result<Vec<u16>, Error> {
        self.with_table(|table| Ok(table.mark_loadable(state)))
    }

    /// What each loadable state has that could move to the heap, if it has anything.
    pub fn loadable_states(&self) -> Result<Vec<(u16, Size)>, Error> {
        self.with_table(|table| Ok(table.loadable_states().collect()))
    }

    /// Does one small step of idle work, and tells whether there was any.
    ///
    /// It cleans garbage that writes have not, because a view held it while they ran, and
    /// records whose dictionary has expired. Then, while
    /// memory has room to spare, it brings back what is in files, until they are gone.
    pub fn clean(&self) -> Result<bool, Error> {
        self.with_table(|table| {
            table.trim_scratch();
            let (cleaned, mut loads) = (table.clean()? || table.recompress()?, 0);
            let goal_bytes = self
                .files
                .used_bytes()
                .saturating_sub(LOADED_BYTES_PER_CALL);
            while !cleaned
                && loads < LOADS_PER_CALL
                && self.files.used_bytes() > goal_bytes
                && table.load_one()?
            {
                loads += 1;
            }
            self.memory.make_room(table)?;
            Ok(cleaned || loads > 0)
        })
    }

    /// The current figures. This and [`Self::freeze`] fail once the disk may have lost a write,
    /// which a read through the mapping would not notice.
    pub fn stats(&self) -> Result<Stats, Error> {
        self.files.check()?;
        self.with_table(|table| Ok(table.stats()))
    }

    /// The caller cannot tell what a failed change did, so the store refuses work after one.
    fn change_set<T>(
        &self,
        change: impl FnOnce(&mut Table) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.write(change)
            .inspect_err(|cause| self.table.lock().poison(cause))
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
        self.wake_if_due(table);
        table.clean_on_credit()?;
        self.memory.make_room(table)
    }

    #[inline]
    fn with_table<T>(&self, work: impl FnOnce(&mut Table) -> Result<T, Error>) -> Result<T, Error> {
        let outcome = self.table.lock().guarded(work);
        self.files.check_mappings()?;
        outcome
    }
}

/// The answer to a read.
pub struct Found<'a> {
    /// The entry's value.
    pub value: &'a [u8],
    /// A hash of the state and the key that is stable for the life of the store.
    pub entry_hash: u64,
}
