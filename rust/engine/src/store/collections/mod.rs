//! Lists and maps.
//!
//! A collection has a *root* under its entry's key. A small one is *inline*: its elements are all in
//! the root. Once a change would rewrite too much, it is *split*. The root is then a *head* with a
//! number, and the elements are *parts* in the next state, under that number.
//!
//! ```text
//! root, inline list   key                      0 | elements, with a comma between them
//! root, inline map    key                      0 | a batch of map keys and elements
//! root, head          key                      1 | number | first chunk | end chunk
//! part of a list      number | chunk's number  0 | elements, with a comma between them
//! part of a map       number | map key         element
//! ```
//! Checkpoints have the same records. A number is never used again, so a collection is cleared by
//! deleting its root, and its parts are purged later.

mod directory;
mod hashed_keys;
mod lists;
mod load_cost;
mod maps;
mod oversize;
mod prefetch;
mod purge;
mod root;

use foldhash::{HashMap, HashSet};

pub use self::lists::ListScan;
pub use self::maps::MapScan;
pub(super) use self::purge::Cleared;
use self::root::Root;
pub(super) use self::root::{Head, INLINE, NUMBER_BYTES, number_of_part};
use super::table::Table;
use super::{Error, PartitionId, Size, Stamp, Store};

/// The elements that a reply aims to stay under.
const PAGE_BYTES: usize = 24 << 10;

/// What a state's entries are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    /// The next state has their chunks.
    Lists,
    /// The next state has their elements, and the one after it their keys in order.
    Maps,
}

/// What a call has learnt of its collection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Whether the collection exists after the call.
    pub exists: bool,
    /// Whether it is [too large for the heap](Store::mark_oversize).
    pub is_oversize: bool,
    /// Whether it is a map that is still cheaper to use in place than to load.
    pub is_costly: bool,
    /// Whether the call found what it was asked for.
    pub found: bool,
    /// Whether what it found by its number has been cleared.
    pub is_cleared: bool,
    /// Whether a page ends before its map does.
    pub has_more: bool,
    /// Whether any collection is left in the partition.
    pub partition_is_used: bool,
    /// As in [`Found`](super::Found), if the collection existed before the call.
    pub entry_hash: Option<u64>,
}

/// What a store knows of its collections, besides their records.
#[derive(Default)]
pub(super) struct Catalog {
    next_number: u64,
    /// The partitions of roots whose maps have their keys in the directory.
    listed: HashSet<PartitionId>,
    /// The states in which some map has its keys by hash code too.
    hashed: HashSet<u16>,
    oversize: HashMap<(PartitionId, u64), oversize::Oversize>,
    load_costs: load_cost::LoadCosts,
    pub cleared: purge::Queues,
    /// Room for a part's key, and for a record that is being made.
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Catalog {
    /// What the oversize collections of each partition take, and how many they are.
    pub fn oversize(&self) -> impl Iterator<Item = (PartitionId, Size)> {
        self.oversize.iter().map(|((id, _), it)| (*id, it.size))
    }
}

/// The collections of one partition, during one call.
pub(super) struct Collections<'a> {
    store: &'a Store,
    table: &'a mut Table,
    catalog: &'a mut Catalog,
    roots: PartitionId,
    outcome: Outcome,
}

impl Store {
    /// Says that a state holds collections, and so takes the next one or two states too.
    pub fn declare(&self, state: u16, kind: CollectionKind) -> Result<(), Error> {
        self.with_table(|table| {
            table.declare(state, kind);
            Ok(())
        })
    }

    /// Makes later collections have numbers from `least` on, and returns the next number.
    pub fn reserve_numbers(&self, least: u64) -> Result<u64, Error> {
        self.with_table(|table| {
            let next = &mut table.catalog().next_number;
            *next = least.max(*next);
            Ok(*next)
        })
    }

    /// Replaces a collection with an inline root. See [`Self::put`] for the stamp. A list that has
    /// only grown keeps its chunks.
    pub fn put_collection(
        &self,
        id: PartitionId,
        key: &[u8],
        inline: &[u8],
        stamp: Option<Stamp>,
    ) -> Result<Outcome, Error> {
        self.change_collections(id, |it| {
            if stamp.is_none()
                && let Some(head) = it.head_of(key)?
            {
                if it.extend_to(key, head, &inline[1..])? {
                    return Ok(());
                }
                it.discard(head, false)?;
            }
            it.outcome.exists = true;
            it.table.put(id, key, inline, stamp)
        })
    }

    /// Deletes a collection. If it `stays_readable`, a split one can be read by its number until
    /// [`Self::release_cleared`].
    pub fn clear_collection(
        &self,
        id: PartitionId,
        key: &[u8],
        stays_readable: bool,
    ) -> Result<Outcome, Error> {
        self.change_collections(id, |it| {
            if let Some(head) = it.head_of(key)? {
                it.discard(head, stays_readable)?;
            }
            it.remove_root(key)
        })
    }

    /// As [`Self::take`]. A split collection counts as changed, since checkpoints have its parts.
    pub fn take_collection(
        &self,
        id: PartitionId,
        key: &[u8],
    ) -> Result<(Option<Stamp>, Outcome), Error> {
        let mut stamp = None;
        let outcome = self.change_collections(id, |it| {
            let head = it.head_of(key)?;
            it.outcome.exists = false;
            stamp = it.table.take(id, key)?;
            if let Some(head) = head {
                stamp = stamp.map(|stamp| stamp.changed(it.table.epoch()));
                it.discard(head, false)?;
            }
            Ok(())
        })?;
        Ok((stamp, outcome))
    }

    /// Even a read may split a collection or build a directory, so any failure stops the store.
    #[inline]
    pub(super) fn with_collections(
        &self,
        id: PartitionId,
        work: impl FnOnce(&mut Collections<'_>) -> Result<(), Error>,
    ) -> Result<Outcome, Error> {
        self.with_table(|table| {
            let mut catalog = table.lend_catalog();
            let mut collections = Collections {
                store: self,
                table,
                catalog: &mut catalog,
                roots: id,
                outcome: Outcome::default(),
            };
            let outcome = work(&mut collections).map(|()| collections.outcome);
            let partition_is_used = table.entries(id) > 0;
            table.return_catalog(catalog);
            outcome.map(|outcome| Outcome {
                partition_is_used,
                ..outcome
            })
        })
        .inspect_err(|cause| self.table.lock().poison(cause))
    }

    /// Whoever adds parts also purges some, so that cleared ones cannot pile up.
    #[inline]
    fn change_collections(
        &self,
        id: PartitionId,
        work: impl FnOnce(&mut Collections<'_>) -> Result<(), Error>,
    ) -> Result<Outcome, Error> {
        self.with_collections(id, |it| {
            work(it)?;
            it.purge_with_write()?;
            it.tidy()
        })
    }
}

impl Collections<'_> {
    pub(super) fn table(&mut self) -> &mut Table {
        self.table
    }

    fn parts(&self) -> PartitionId {
        parts_of(self.roots)
    }

    fn tidy(&mut self) -> Result<(), Error> {
        self.store.tidy(self.table)
    }

    /// Passes the root to `read`, if there is one, and notes that in the outcome.
    #[inline]
    fn root<T>(
        &mut self,
        key: &[u8],
        read: impl FnOnce(Root<'_>) -> T,
    ) -> Result<Option<T>, Error> {
        let Some(found) = self.table.get(self.roots, key)? else {
            return Ok(None);
        };
        let root = Root::of(found.value);
        self.outcome.exists = true;
        self.outcome.entry_hash = Some(found.entry_hash);
        self.outcome.is_oversize = matches!(root, Root::Split(head)
            if self.catalog.oversize.contains_key(&(self.roots, head.number)));
        Ok(Some(read(root)))
    }

    fn head_of(&mut self, key: &[u8]) -> Result<Option<Head>, Error> {
        Ok(self.root(key, |root| root.head())?.flatten())
    }

    /// The head of a split collection that a reader has met before, even if it has been cleared.
    fn head_numbered(&mut self, key: &[u8], number: u64) -> Result<Option<Head>, Error> {
        let live = self.head_of(key)?.filter(|head| head.number == number);
        self.outcome.is_cleared = live.is_none();
        Ok(live.or_else(|| self.catalog.cleared.readable(self.roots, number)))
    }

    fn new_head(&mut self) -> Head {
        self.catalog.next_number += 1;
        Head {
            number: self.catalog.next_number - 1,
            first_chunk: 0,
            end_chunk: 0,
        }
    }

    fn put_head(&mut self, key: &[u8], head: Head) -> Result<(), Error> {
        self.outcome.exists = true;
        self.table.put(self.roots, key, &head.to_bytes(), None)
    }

    fn remove_root(&mut self, key: &[u8]) -> Result<(), Error> {
        (self.outcome.exists, self.outcome.is_oversize) = (false, false);
        self.table.remove(self.roots, key)
    }

    /// Stores the part whose key is in the catalog. True if it is new.
    fn put_part(&mut self, value: &[u8], stamp: Option<Stamp>) -> Result<bool, Error> {
        let (parts, before) = (self.parts(), self.table.size(self.parts()));
        self.table.put(parts, &self.catalog.key, value, stamp)?;
        let is_new = self.note_resized(before).entries > before.entries;
        self.catalog.cleared.new_parts += usize::from(is_new);
        Ok(is_new)
    }

    /// Deletes the part whose key is in the catalog. True if it was there.
    fn remove_part(&mut self) -> Result<bool, Error> {
        let (parts, before) = (self.parts(), self.table.size(self.parts()));
        self.table.remove(parts, &self.catalog.key)?;
        Ok(self.note_resized(before).entries < before.entries)
    }

    fn name_part(&mut self, number: u64, rest: &[u8]) {
        self.catalog.key.clear();
        self.catalog.key.extend_from_slice(&number.to_be_bytes());
        self.catalog.key.extend_from_slice(rest);
    }
}

/// Where the parts of a partition's collections are.
pub(super) fn parts_of(roots: PartitionId) -> PartitionId {
    PartitionId {
        state: roots.state + 1,
        ..roots
    }
}

/// The reverse of [`parts_of`].
pub(super) fn roots_of(parts: PartitionId) -> PartitionId {
    PartitionId {
        state: parts.state - 1,
        ..parts
    }
}
