//! The life of a partition's extents: how they fill, move, decay and go, and what each step costs.

use spillway_memory::FileBlock;

use super::{Fate, Partition, Placed, Tail};
use crate::store::Error;
use crate::store::address::Address;
use crate::store::extent::{Extent, FULL_EXTENT_BYTES};
use crate::store::record::Entry;
use crate::store::space::{ExtentId, Space, heap_bytes, reserve_one};

/// A larger record goes straight to a file, so that one write cannot overrun the memory budget.
const MAX_RESIDENT_RECORD_BYTES: usize = 512 << 10;
/// Where the extents of a small partition end. They are the unit of cleaning and of eviction.
const SMALL_EXTENT_BYTES: usize = 64 << 10;

/// Where a new extent ends, in a partition of this size.
pub(in crate::store) fn extent_bytes(partition_bytes: u64) -> usize {
    let bytes = (partition_bytes as usize / 8).clamp(SMALL_EXTENT_BYTES, FULL_EXTENT_BYTES);
    bytes.next_power_of_two()
}

impl Partition {
    pub fn move_to_file(&mut self, space: &mut Space, id: usize) -> Result<(), Error> {
        self.edit(space, id, |it, space| it.move_to_file(&space.files))
    }

    pub fn finish_write(
        &mut self,
        space: &mut Space,
        id: usize,
        filed: FileBlock,
    ) -> Result<(), Error> {
        self.edit(space, id, |it, space| it.finish_write(filed, &space.pool))
    }

    /// The first extent from `from` on that could return to memory.
    pub fn next_loadable(&self, from: usize) -> Option<usize> {
        (from..self.extents.capacity())
            .find(|&id| self.extents.get(id).is_some_and(Extent::is_loadable))
    }

    /// The first one from `from` on that could be cleaned, and may need one of these dictionaries.
    pub fn next_needing(&self, from: usize, dictionaries: &[(u16, u8)]) -> Option<usize> {
        let own = || {
            dictionaries
                .iter()
                .filter(|(state, _)| *state == self.id.state)
        };
        let needs =
            |it: &Extent| !it.is_pinned() && own().any(|&(_, number)| it.summary.may_need(number));
        own().next()?;
        (from..self.extents.capacity()).find(|&id| self.extents.get(id).is_some_and(needs))
    }

    /// Brings an extent back to memory if there is room to spare, and tells whether it did. Of one
    /// that is mostly garbage, only the live records return.
    pub fn load(&mut self, space: &mut Space, id: usize) -> Result<bool, Error> {
        let extent = &self.extents[id];
        if !space.memory.has_room_for(extent.len().next_power_of_two()) {
            return Ok(false);
        }
        if extent.is_sparse() && !extent.is_pinned() {
            self.clean(space, id)?;
        } else {
            self.edit(space, id, |it, space| it.load(&space.pool))?;
        }
        Ok(true)
    }

    /// Stores a record that the index does not know yet.
    #[inline]
    pub(super) fn append(
        &mut self,
        space: &mut Space,
        entry: Entry<'_>,
        tail: Tail,
    ) -> Result<Address, Error> {
        let in_tail = self.tails.get(tail).and_then(|extent| {
            let offset = self.extents[extent].push(entry)?;
            Some(Address { extent, offset })
        });
        let address = match (in_tail, tail) {
            (Some(address), _) => address,
            (None, Tail::Final) => self.append_slowly(space, entry)?,
            (None, Tail::Uncompressed) => self.append_to_new_uncompressed(space, entry)?,
        };
        self.size.entries += 1;
        self.size.bytes += entry.plain_size() as u64;
        space.live_bytes += entry.size() as u64;
        if let Some(value) = entry.compressed() {
            space
                .codecs
                .add(self.id.state, value.dictionary, 1, value.plain_len as u64);
        }
        Ok(address)
    }

    /// A tail goes on however little memory there is, and however often it moves to a file
    /// meanwhile. So the number of extents follows from the size of the state alone.
    #[cold]
    fn append_slowly(&mut self, space: &mut Space, entry: Entry<'_>) -> Result<Address, Error> {
        let size = entry.size();
        if let Some(full) = self.tails.get(Tail::Final)
            && !self.extents[full].summary.has_room_for(entry)
        {
            self.tails.close(full);
            if self.extents[full].memory_bytes() > 0 {
                // Its values have shrunk so much that it ends early, and gives back what it has not used.
                self.edit(space, full, |it, space| it.grow(0, 0, &space.pool))?;
            }
        }
        let goes_on = |&id: &usize| {
            let tail = &self.extents[id];
            let is_spent = tail.is_sparse() && tail.len() as u64 >= self.size.bytes / 4;
            // Blocks are powers of two, so a tail fills the one that it has begun.
            let end = extent_bytes(self.size.bytes).max(tail.len().next_power_of_two());
            tail.len() + size <= end.min(FULL_EXTENT_BYTES) && !is_spent
        };
        let buffer_bytes = space.buffer_bytes(self.size.bytes);
        let extent = if let Some(tail) = self.tails.get(Tail::Final).filter(goes_on) {
            let grow = |it: &mut Extent, space: &Space| it.grow(size, buffer_bytes, &space.pool);
            self.edit(space, tail, grow)?;
            tail
        } else {
            self.check_room_for_extent()?;
            if size > MAX_RESIDENT_RECORD_BYTES {
                let salt = space.new_salt();
                let extent = self.add(space, Extent::in_file(&space.files, entry, salt)?);
                return Ok(Address { extent, offset: 0 });
            }
            let mut fresh = Extent::new(space.new_salt());
            fresh.grow(size, buffer_bytes, &space.pool)?;
            let extent = self.add(space, fresh);
            if size <= FULL_EXTENT_BYTES / 2 {
                self.tails.set(Tail::Final, extent);
            }
            extent
        };
        let offset = self.extents[extent].push(entry).expect("room was made");
        Ok(Address { extent, offset })
    }

    pub(super) fn check_room_for_extent(&self) -> Result<(), Error> {
        match self.extents.len() {
            Address::MAX_EXTENTS => Err(Error::PartitionFull),
            _ => Ok(()),
        }
    }

    /// Retires a record that the index no longer points at.
    #[inline]
    pub(super) fn kill(&mut self, space: &mut Space, record: Placed, fate: Fate) {
        let (id, bytes) = (record.address.extent, record.size as u64);
        let extent = &mut self.extents[id];
        extent.kill(record.ordinal, record.size, &mut space.bookkeeping);
        self.size.entries -= 1;
        self.size.bytes -= record.compressed.map_or(bytes, |it| it.plain_size.into());
        if let Some(it) = record.compressed {
            space.codecs.remove(
                self.id.state,
                it.dictionary,
                it.plain_len as usize,
                fate == Fate::Lost,
            );
        }
        space.live_bytes -= bytes;
        space.garbage_bytes += bytes;
        if extent.is_dead() {
            space.garbage_bytes -= extent.len() as u64;
            match extent.is_uncompressed {
                true => space.uncompressed.leave(&mut extent.cleaning_ticket),
                false => space.sparse.leave(&mut extent.cleaning_ticket),
            }
            self.tails.close(id);
            self.free_if_unused(space, id);
        } else if extent.is_sparse() && extent.cleaning_ticket.is_none() && !extent.is_uncompressed
        {
            let id = ExtentId::new(self.id, id);
            space.sparse.send_to_back(&mut extent.cleaning_ticket, id);
        }
    }

    pub(super) fn free_if_unused(&mut self, space: &mut Space, id: usize) {
        if self.extents[id].is_dead() && !self.extents[id].is_pinned() {
            let mut extent = self.extents.remove(id);
            space.buffered.leave(&mut extent.buffered_ticket);
            Costs::of(&extent).change_to(Costs::default(), space);
        }
    }

    /// What the partition takes of the Rust heap, besides its index and what its extents point to.
    pub(super) fn heap_bytes(&self) -> usize {
        heap_bytes(size_of::<Self>()) + heap_bytes(self.extents.capacity() * size_of::<Extent>())
    }

    pub(super) fn add(&mut self, space: &mut Space, extent: Extent) -> usize {
        let before = self.heap_bytes();
        reserve_one(&mut self.extents);
        space.bookkeeping.change(before, self.heap_bytes());
        let id = self.extents.insert(extent);
        self.account(space, id, Costs::default());
        id
    }

    /// Runs `work`, which must change nothing if it fails, and accounts for what it changed.
    fn edit(
        &mut self,
        space: &mut Space,
        id: usize,
        work: impl FnOnce(&mut Extent, &Space) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let before = Costs::of(&self.extents[id]);
        work(&mut self.extents[id], space)?;
        self.account(space, id, before);
        Ok(())
    }

    fn account(&mut self, space: &mut Space, id: usize, before: Costs) {
        let extent = &mut self.extents[id];
        before.change_to(Costs::of(extent), space);
        if extent.memory_bytes() > 0 {
            let id = ExtentId::new(self.id, id);
            space.buffered.send_to_back(&mut extent.buffered_ticket, id);
        } else {
            space.buffered.leave(&mut extent.buffered_ticket);
        }
    }
}

/// An extent's part in the accounts of its space.
#[derive(Clone, Copy, Default)]
struct Costs {
    memory_bytes: usize,
    heap_bytes: usize,
    loadable: usize,
}

impl Costs {
    fn of(extent: &Extent) -> Self {
        Self {
            memory_bytes: extent.memory_bytes(),
            heap_bytes: extent.heap_bytes(),
            loadable: extent.is_loadable().into(),
        }
    }

    fn change_to(self, new: Self, space: &mut Space) {
        space.resident.change(self.memory_bytes, new.memory_bytes);
        space.bookkeeping.change(self.heap_bytes, new.heap_bytes);
        space.loadable_extents = space.loadable_extents + new.loadable - self.loadable;
    }
}
