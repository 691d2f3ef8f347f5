//! The entries of one state in one key group: an index over extents.

use std::hint::black_box;

use slab::Slab;

use super::extent::{Address, Extent, Liveness};
use super::index::{Index, Position, Tag};
use super::record::{Entry, Record};
use super::space::{ExtentId, Space};
use super::{Epoch, Error, Found, PartitionId, Size, Stamp};

/// A larger record goes straight to a file, so that one write cannot overrun the memory budget.
const MAX_RESIDENT_RECORD_BYTES: usize = 512 << 10;
/// How many index slots bulk work fetches ahead, so that their cache misses overlap.
pub(super) const LOOKAHEAD: usize = 32;

pub(super) struct Partition {
    id: PartitionId,
    index: Index,
    extents: Slab<Extent>,
    /// The extent that takes new records. It is never queued for cleaning.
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
    pub fn new(id: PartitionId) -> Self {
        Self {
            id,
            index: Index::default(),
            extents: Slab::new(),
            tail: None,
            size: Size::default(),
        }
    }

    #[inline]
    pub fn size(&self) -> Size {
        self.size
    }

    #[inline]
    pub fn index_bytes(&self) -> u64 {
        self.index.bytes() as u64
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
    pub fn get(&mut self, space: &Space, key: &[u8]) -> Option<(Found<'_>, bool)> {
        let key_hash = space.hasher.hash(key);
        let (_, (address, _)) = self.find(Tag::of(key_hash), key)?;
        let extent = &mut self.extents[address.extent];
        extent.referenced = true;
        let value = extent.record(address.offset).entry.value;
        Some((Found { value, key_hash }, extent.memory_bytes() > 0))
    }

    /// Without a `stamp`, the write is a change, unless it leaves the bytes as they are.
    #[inline]
    pub fn put(
        &mut self,
        space: &mut Space,
        key: &[u8],
        value: &[u8],
        stamp: Option<Stamp>,
    ) -> Result<(), Error> {
        let tag = Tag::of(space.hasher.hash(key));
        let Some((position, (address, old))) = self.find(tag, key) else {
            let stamp = stamp.unwrap_or(Stamp::born(space.epoch));
            self.index.reserve(tag, &space.pool)?;
            let address = self.append(space, Entry { key, value, stamp })?;
            self.index.insert(tag, address);
            return Ok(());
        };
        if old.entry.value == value && stamp.is_none() {
            return Ok(());
        }
        let stamp = stamp.unwrap_or(old.entry.stamp.changed(space.epoch));
        let (entry, old) = (Entry { key, value, stamp }, Placed::of(address, old));
        let overwritten = old.size == entry.size()
            && self.extents[address.extent].overwrite(address.offset, old.ordinal, entry);
        if !overwritten {
            let address = self.append(space, entry)?;
            self.index.redirect(position, tag, address);
            self.kill(space, old);
            space.pay_for_garbage(old.size);
        }
        Ok(())
    }

    /// Returns the stamp of the record, if there was one.
    pub fn remove(&mut self, space: &mut Space, key: &[u8]) -> Option<Stamp> {
        let tag = Tag::of(space.hasher.hash(key));
        let (position, (address, old)) = self.find(tag, key)?;
        let (stamp, old) = (old.entry.stamp, Placed::of(address, old));
        self.index.remove(position, tag, &space.pool);
        self.kill(space, old);
        space.pay_for_garbage(old.size);
        Some(stamp)
    }

    /// Fetches what a search for each key would read first, in the index and then in the extents.
    pub fn warm<'a>(&self, space: &Space, keys: impl Iterator<Item = &'a [u8]>) {
        let tags: Vec<_> = keys.map(|key| Tag::of(space.hasher.hash(key))).collect();
        black_box(
            tags.iter()
                .fold(0, |all, &tag| all ^ self.index.first_word(tag)),
        );
        let addresses: Vec<_> = tags
            .iter()
            .filter_map(|&tag| self.index.find(tag, Some))
            .collect();
        black_box(addresses.iter().fold(0, |all, (_, address)| {
            all ^ self.extents[address.extent].first_byte(address.offset)
        }));
    }

    /// The first extent from `from_extent` on that has live records, and these as a batch.
    pub fn peek(&self, from_extent: usize) -> Result<Option<(usize, Vec<u8>)>, Error> {
        let mut candidates = (from_extent..self.extents.capacity())
            .filter_map(|id| Some((id, self.extents.get(id)?)));
        let Some((id, extent)) = candidates.find(|(_, extent)| !extent.is_dead()) else {
            return Ok(None);
        };
        Ok(Some((
            id,
            extent.liveness().batch(&extent.contents().read()?, 0),
        )))
    }

    /// Frees an extent by copying its live records to the tail.
    pub fn clean(&mut self, space: &mut Space, extent: usize) -> Result<(), Error> {
        let liveness = self.extents[extent].liveness();
        let bytes = self.extents[extent].contents().read()?;
        let survivors: Vec<_> = liveness
            .records(&bytes)
            .map(|(offset, record)| (Tag::of(space.hasher.hash(record.entry.key)), offset, record))
            .collect();
        for group in survivors.chunks(LOOKAHEAD) {
            black_box(
                group
                    .iter()
                    .fold(0, |all, (tag, ..)| all ^ self.index.first_word(*tag)),
            );
            for &(tag, offset, record) in group {
                let old = Address { extent, offset };
                let slot = self
                    .index
                    .find(tag, |address| (address == old).then_some(()));
                let (position, ()) = slot.expect("every live record is indexed");
                let new = self.append(space, record.entry)?;
                self.index.redirect(position, tag, new);
                self.kill(space, Placed::of(old, record));
            }
        }
        Ok(())
    }

    pub fn move_to_file(&mut self, space: &mut Space, id: usize) -> Result<(), Error> {
        let extent = &mut self.extents[id];
        let freed_bytes = extent.memory_bytes() as u64;
        extent.move_to_file(&space.files)?;
        space.resident.leave(&mut extent.resident_ticket);
        space.resident_bytes -= freed_bytes;
        if self.tail == Some(id) {
            self.replace_tail(space, None);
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

    #[inline]
    fn find(&self, tag: Tag, key: &[u8]) -> Option<(Position, (Address, Record<'_>))> {
        self.index.find(tag, |address| {
            let record = self.extents[address.extent].record(address.offset);
            (record.entry.key == key).then_some((address, record))
        })
    }

    /// Stores a record that the index does not know yet.
    #[inline]
    fn append(&mut self, space: &mut Space, entry: Entry<'_>) -> Result<Address, Error> {
        let in_tail = self.tail.and_then(|extent| {
            let offset = self.extents[extent].push(entry)?;
            Some(Address { extent, offset })
        });
        let address = match in_tail {
            Some(address) => address,
            None => self.append_to_new_extent(space, entry)?,
        };
        let bytes = entry.size() as u64;
        self.size.entries += 1;
        self.size.bytes += bytes;
        space.live_bytes += bytes;
        Ok(address)
    }

    #[cold]
    fn append_to_new_extent(
        &mut self,
        space: &mut Space,
        entry: Entry<'_>,
    ) -> Result<Address, Error> {
        if self.extents.len() == Address::MAX_EXTENTS {
            return Err(Error::PartitionFull);
        }
        let size = entry.size();
        if size > MAX_RESIDENT_RECORD_BYTES {
            let extent = self.extents.insert(Extent::in_file(&space.files, entry)?);
            return Ok(Address { extent, offset: 0 });
        }
        let tail_bytes = space.tail_bytes(self.size.bytes);
        let mut fresh = Extent::in_memory(space.pool.allocate(tail_bytes.max(size))?);
        let offset = fresh.push(entry).expect("the extent was sized for it");
        let extent = self.extents.vacant_key();
        space.resident_bytes += fresh.memory_bytes() as u64;
        space
            .resident
            .send_to_back(&mut fresh.resident_ticket, self.extent_id(extent));
        self.extents.insert(fresh);
        if size < tail_bytes {
            self.replace_tail(space, Some(extent));
        }
        Ok(Address { extent, offset })
    }

    fn replace_tail(&mut self, space: &mut Space, tail: Option<usize>) {
        if let Some(old) = std::mem::replace(&mut self.tail, tail) {
            self.queue_if_sparse(space, old);
        }
    }

    /// Retires a record that the index no longer points at.
    #[inline]
    fn kill(&mut self, space: &mut Space, record: Placed) {
        let (id, bytes) = (record.address.extent, record.size as u64);
        let extent = &mut self.extents[id];
        extent.kill(record.ordinal, record.size);
        self.size.entries -= 1;
        self.size.bytes -= bytes;
        space.live_bytes -= bytes;
        space.garbage_bytes += bytes;
        if extent.is_dead() {
            space.garbage_bytes -= extent.len() as u64;
            space.sparse.leave(&mut extent.sparse_ticket);
            self.tail.take_if(|tail| *tail == id);
            self.free_if_unused(space, id);
        } else if self.tail != Some(id) {
            self.queue_if_sparse(space, id);
        }
    }

    #[inline]
    fn queue_if_sparse(&mut self, space: &mut Space, extent: usize) {
        let id = self.extent_id(extent);
        let extent = &mut self.extents[extent];
        if extent.is_sparse() && extent.sparse_ticket.is_none() {
            space.sparse.send_to_back(&mut extent.sparse_ticket, id);
        }
    }

    fn free_if_unused(&mut self, space: &mut Space, id: usize) {
        if self.extents[id].is_dead() && !self.extents[id].is_pinned() {
            let mut extent = self.extents.remove(id);
            space.resident.leave(&mut extent.resident_ticket);
            space.resident_bytes -= extent.memory_bytes() as u64;
        }
    }

    fn extent_id(&self, extent: usize) -> ExtentId {
        ExtentId {
            partition: self.id,
            extent,
        }
    }
}
