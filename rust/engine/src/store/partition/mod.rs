//! The entries of one state in one key group: an index over extents.

mod extents;
mod search;

use std::borrow::Cow;

use slab::Slab;

use super::address::Address;
use super::extent::Extent;
use super::index::{Index, Position, Tag};
use super::liveness::Liveness;
use super::record::{Entry, Record};
use super::space::Space;
use super::{Epoch, Error, Found, PartitionId, Size, Stamp};

/// How many index slots bulk work fetches ahead, so that their cache misses overlap.
pub(super) const LOOKAHEAD: usize = 32;

/// Spreads a small number over all bits.
const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) struct Partition {
    id: PartitionId,
    pub index: Index,
    extents: Slab<Extent>,
    /// The extent that takes new records.
    tail: Option<usize>,
    size: Size,
}

/// What is needed to retire a record once nothing borrows its bytes.
#[derive(Clone, Copy)]
struct Placed {
    address: Address,
    ordinal: u16,
    size: usize,
}

impl Placed {
    #[inline]
    fn of(address: Address, record: Record<'_>) -> Self {
        Self {
            address,
            ordinal: record.ordinal,
            size: record.size,
        }
    }
}

impl Partition {
    /// It is on the accounts of `space` until it is [closed](Self::close).
    pub fn new(id: PartitionId, space: &mut Space) -> Self {
        let partition = Self {
            id,
            index: Index::default(),
            extents: Slab::new(),
            tail: None,
            size: Size::default(),
        };
        space.partitions += 1;
        space.bookkeeping.add(partition.heap_bytes());
        partition
    }

    /// For one that is vacant.
    pub fn close(self, space: &mut Space) {
        space.partitions -= 1;
        space.bookkeeping.subtract(self.heap_bytes());
        self.index.clear(space);
    }

    #[inline]
    pub fn size(&self) -> Size {
        self.size
    }

    /// True if it holds nothing, not even for a view.
    #[inline]
    pub fn is_vacant(&self) -> bool {
        self.extents.is_empty()
    }

    pub fn extent(&mut self, extent: usize) -> &mut Extent {
        &mut self.extents[extent]
    }

    /// The key's value, and whether it is in memory.
    #[inline]
    pub fn get<'a>(
        &'a self,
        space: &'a mut Space,
        key: &[u8],
    ) -> Result<Option<(Found<'a>, bool)>, Error> {
        let key_hash = space.hasher.hash(key);
        let Some((_, address, record)) =
            self.find(Tag::of(key_hash), key, &space.route, &mut space.scratch)?
        else {
            return Ok(None);
        };
        let extent = &self.extents[address.extent];
        extent.referenced.set(true);
        let in_memory = extent.is_in_memory(address.offset);
        if !in_memory {
            extent.expect_death(record.ordinal);
        }
        let value = record.entry.value;
        let entry_hash = key_hash ^ u64::from(self.id.state).wrapping_mul(SCATTER);
        Ok(Some((Found { value, entry_hash }, in_memory)))
    }

    /// See [`Store::put`](super::Store::put).
    #[inline]
    pub fn put(
        &mut self,
        space: &mut Space,
        key: &[u8],
        value: &[u8],
        stamp: Option<Stamp>,
    ) -> Result<(), Error> {
        let tag = Tag::of(space.hasher.hash(key));
        let found = match stamp {
            Some(_) => None,
            None => self.find(tag, key, &space.route, &mut space.scratch)?,
        };
        let Some((position, address, old)) = found else {
            let stamp = stamp.unwrap_or(Stamp::born(space.epoch));
            self.index.reserve(tag, space)?;
            let address = self.append(space, Entry { key, value, stamp })?;
            self.index.insert(tag, address, space);
            return Ok(());
        };
        if old.entry.value == value {
            return Ok(());
        }
        let stamp = old.entry.stamp.changed(space.epoch);
        let (entry, old) = (Entry { key, value, stamp }, Placed::of(address, old));
        let overwritten = old.size == entry.size()
            && self.extents[address.extent].overwrite(address.offset, old.ordinal, entry);
        if !overwritten {
            self.replace(space, position, tag, old, entry)?;
            space.pay_for_garbage(old.size);
        }
        Ok(())
    }

    /// Returns the record's stamp and whether it was in memory, if there was one. On failure the
    /// record stays.
    pub fn remove(
        &mut self,
        space: &mut Space,
        key: &[u8],
    ) -> Result<Option<(Stamp, bool)>, Error> {
        let tag = Tag::of(space.hasher.hash(key));
        let Some((position, address, old)) =
            self.find(tag, key, &space.route, &mut space.scratch)?
        else {
            return Ok(None);
        };
        let (stamp, old) = (old.entry.stamp, Placed::of(address, old));
        let in_memory = self.extents[address.extent].is_in_memory(address.offset);
        self.index.remove(position, tag, space);
        self.kill(space, old);
        space.pay_for_garbage(old.size);
        Ok(Some((stamp, in_memory)))
    }

    /// Removes all records, and shows each to `visit`. The index goes whole, without a search.
    pub fn drain(
        &mut self,
        space: &mut Space,
        mut visit: impl FnMut(Entry<'_>),
    ) -> Result<(), Error> {
        std::mem::take(&mut self.index).clear(space);
        while let Some((extent, found)) = self.next_live(0) {
            let liveness = found.liveness();
            let bytes = found.contents().read(&liveness)?;
            for (offset, record) in liveness.records(&bytes) {
                visit(record.entry);
                self.kill(space, Placed::of(Address { extent, offset }, record));
            }
        }
        Ok(())
    }

    /// The first extent from `from_extent` on that has live records, with its number.
    pub fn next_live(&self, from_extent: usize) -> Option<(usize, &Extent)> {
        (from_extent..self.extents.capacity())
            .filter_map(|id| Some((id, self.extents.get(id)?)))
            .find(|(_, extent)| !extent.is_dead())
    }

    /// The number of that extent, and its live records as a batch.
    pub fn peek(&self, from_extent: usize) -> Result<Option<(usize, Vec<u8>)>, Error> {
        let Some((id, extent)) = self.next_live(from_extent) else {
            return Ok(None);
        };
        let liveness = extent.liveness();
        let bytes = extent.contents().read(&liveness)?;
        Ok(Some((id, liveness.batch(&bytes, 0))))
    }

    /// Frees an extent by copying its live records to the tail.
    pub fn clean(&mut self, space: &mut Space, extent: usize) -> Result<(), Error> {
        self.tail.take_if(|tail| *tail == extent);
        let liveness = self.extents[extent].liveness();
        let contents = self.extents[extent].contents();
        let bytes = match contents.mapped(&space.route, &liveness)? {
            Some(bytes) => Cow::Borrowed(bytes),
            None => Cow::Owned(contents.read(&liveness)?),
        };
        let survivors: Vec<_> = liveness
            .records(&bytes)
            .map(|(offset, record)| (Tag::of(space.hasher.hash(record.entry.key)), offset, record))
            .collect();
        for group in survivors.chunks(LOOKAHEAD) {
            group
                .iter()
                .for_each(|(tag, ..)| self.index.expect_search(*tag));
            for &(tag, offset, record) in group {
                let old = Address { extent, offset };
                let position = self.index.position_of(tag, old, &space.route)?;
                self.replace(space, position, tag, Placed::of(old, record), record.entry)?;
            }
        }
        Ok(())
    }

    /// Pins every extent that may have live records of the epoch `since` or later, and says which.
    pub fn pin(&mut self, since: Epoch) -> Vec<(usize, Liveness)> {
        let live = self
            .extents
            .iter_mut()
            .filter(|(_, extent)| !extent.is_dead() && extent.newest_epoch >= since);
        live.map(|(id, extent)| {
            extent.pin();
            (id, extent.liveness())
        })
        .collect()
    }

    pub fn unpin(&mut self, space: &mut Space, extent: usize) {
        self.extents[extent].unpin();
        self.free_if_unused(space, extent);
    }

    /// Appends `entry` in place of an old record. On failure the old one stays.
    #[inline(always)]
    fn replace(
        &mut self,
        space: &mut Space,
        at: Position,
        tag: Tag,
        old: Placed,
        entry: Entry<'_>,
    ) -> Result<(), Error> {
        let at = self.index.reserve_redirect(at, tag, old.address, space)?;
        let address = self.append(space, entry)?;
        self.index.redirect(at, tag, address, space);
        self.kill(space, old);
        Ok(())
    }
}
