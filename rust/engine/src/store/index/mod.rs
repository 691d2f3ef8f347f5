//! A partition's hash index: from a key's hash to its record's address.
//!
//! This is extendible hashing. A directory picks a segment by the first bits of a slot's tag, and
//! the last bits pick where linear probing starts. A segment is in memory while there is room, and
//! otherwise in a file.
//!
//! A change has two steps. What can fail comes first and changes no entry, so that the step which
//! does cannot fail.

mod filed;
mod resize;
mod segment;
mod slots;

use slab::Slab;
use spillway_memory::ReadRoute;

use self::filed::{Filed, Place, search_slots};
pub(super) use self::segment::Footprint;
use self::segment::{Body, Segment};
pub(super) use self::slots::Tag;
use self::slots::{MAX_SLOTS, Slots};
use super::Error;
use super::address::Address;
use super::prefetch::Patience;
use super::space::Space;

/// Where a slot is. It holds until the index next changes or moves.
#[derive(Clone, Copy)]
pub(super) struct Position {
    segment: usize,
    /// The slots of a base in a file count on from `MAX_SLOTS`, after those of its overlay.
    slot: usize,
}

impl Position {
    fn in_file(segment: usize, place: Place) -> Self {
        let slot = match place {
            Place::Overlay(slot) => slot,
            Place::Base(slot) => MAX_SLOTS + usize::from(slot),
        };
        Self { segment, slot }
    }

    fn place(self) -> Place {
        match self.slot.checked_sub(MAX_SLOTS) {
            Some(slot) => Place::Base(slot as u16),
            None => Place::Overlay(self.slot),
        }
    }
}

/// The answer of a search that reads no file.
pub(super) enum Probe<T> {
    Found(Position, T),
    Absent,
    InFile,
}

/// It must be [cleared](Self::clear) if its space outlives it.
#[derive(Default)]
pub(super) struct Index {
    /// `2^depth` segment numbers, or none while the index is empty.
    directory: Vec<u32>,
    depth: u32,
    segments: Slab<Segment>,
}

impl Index {
    /// Offers the addresses under `tag` to `accept` until it takes one, if they are in memory.
    #[inline(always)]
    pub fn find<T>(&self, tag: Tag, accept: impl FnMut(Address) -> Option<T>) -> Probe<T> {
        let Some(&segment) = self.directory.get(tag.prefix(self.depth)) else {
            return Probe::Absent;
        };
        let segment = segment as usize;
        let Some(slots) = self.segments[segment].resident() else {
            return Probe::InFile;
        };
        match slots.find(tag, accept) {
            Some((slot, found)) => Probe::Found(Position { segment, slot }, found),
            None => Probe::Absent,
        }
    }

    /// As [`Self::find`], wherever the addresses are. The index must not be empty.
    pub fn search(
        &self,
        tag: Tag,
        route: &ReadRoute,
        accept: impl FnMut(Address) -> Result<bool, Error>,
    ) -> Result<Option<(Position, Address)>, Error> {
        let segment = self.segment_of(tag);
        Ok(match &self.segments[segment].body {
            Body::Resident(slots) => search_slots(slots, tag, accept)?
                .map(|(slot, address)| (Position { segment, slot }, address)),
            Body::Filed(filed) => filed
                .search(tag, route, accept)?
                .map(|(place, address)| (Position::in_file(segment, place), address)),
        })
    }

    /// Where the index has the address of a live record.
    #[inline]
    pub fn position_of(
        &self,
        tag: Tag,
        address: Address,
        route: &ReadRoute,
    ) -> Result<Position, Error> {
        if let Probe::Found(at, ()) = self.find(tag, |it| (it == address).then_some(())) {
            return Ok(at);
        }
        let found = self.search(tag, route, |it| Ok(it == address))?;
        Ok(found.expect("every live record is indexed").0)
    }

    /// Prepares the cache for a search.
    #[inline]
    pub fn expect_search(&self, tag: Tag) {
        let segment = self.directory.get(tag.prefix(self.depth));
        if let Some(slots) = segment.and_then(|&id| self.segments[id as usize].resident()) {
            slots.expect_search(tag);
        }
    }

    /// The steps of a prefetch that lead through the index, and on by way of each address under `tag`.
    pub fn prefetch(
        &self,
        tag: Tag,
        patience: Patience,
        route: &ReadRoute,
        step: impl Fn(Address, Patience) -> Option<Patience>,
    ) -> Result<Option<Patience>, Error> {
        let Some(&segment) = self.directory.get(tag.prefix(self.depth)) else {
            return Ok(Some(patience));
        };
        let mut left = match &self.segments[segment as usize].body {
            Body::Resident(_) => Some(patience),
            Body::Filed(filed) => filed.prefetch(tag, patience, route),
        };
        if let Some(patience) = left {
            self.search(tag, route, |address| {
                left = left.and(step(address, patience));
                Ok(false)
            })?;
        }
        Ok(left)
    }

    /// Prepares for [`Self::insert`].
    #[inline]
    pub fn reserve(&mut self, tag: Tag, space: &mut Space) -> Result<(), Error> {
        let segment = self.directory.get(tag.prefix(self.depth));
        let slots = segment.and_then(|&id| self.segments[id as usize].resident());
        if slots.is_none_or(Slots::is_full) {
            return self.reserve_slowly(tag, space);
        }
        Ok(())
    }

    #[inline]
    pub fn insert(&mut self, tag: Tag, address: Address, space: &mut Space) {
        let (segment, word) = (self.segment_of(tag), tag.with(address));
        match &mut self.segments[segment].body {
            Body::Resident(slots) => slots.insert(word),
            Body::Filed(_) => self.edit_filed(segment, space, move |filed| filed.insert(word)),
        }
    }

    /// As [`Self::insert`], if the segment is in memory and has no such tag.
    #[inline]
    pub fn insert_if_unique(&mut self, tag: Tag, address: Address) -> bool {
        let segment = self.segment_of(tag);
        match &mut self.segments[segment].body {
            Body::Resident(slots) => slots.insert_if_unique(tag.with(address)),
            Body::Filed(_) => false,
        }
    }

    /// Prepares to [redirect](Self::redirect) the slot that has `old`, and tells where it is now.
    #[inline]
    pub fn reserve_redirect(
        &mut self,
        at: Position,
        tag: Tag,
        old: Address,
        space: &mut Space,
    ) -> Result<Position, Error> {
        if at.slot < MAX_SLOTS || !self.reserve_overlay(at.segment, space)? {
            return Ok(at);
        }
        self.position_of(tag, old, &space.route)
    }

    #[inline]
    pub fn redirect(&mut self, at: Position, tag: Tag, address: Address, space: &mut Space) {
        let word = tag.with(address);
        match &mut self.segments[at.segment].body {
            Body::Resident(slots) => slots.replace(at.slot, word),
            Body::Filed(_) => {
                self.edit_filed(at.segment, space, move |it| it.replace(at.place(), word));
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, at: Position, tag: Tag, space: &mut Space) {
        let is_sparse = match &mut self.segments[at.segment].body {
            Body::Resident(slots) => {
                slots.remove(at.slot);
                slots.len() < slots.slots() / 8
            }
            Body::Filed(_) => self.edit_filed(at.segment, space, move |filed| {
                filed.remove(at.place());
                filed.len() < filed.slots() / 8
            }),
        };
        // Shrinking only saves space. If it fails, the segment stays as large as it is.
        if is_sparse && let Err(error) = self.shrink(tag, space) {
            log::debug!("A segment of the index could not shrink: {error}");
        }
    }

    /// The first segment from `from` on whose footprint is `wanted`.
    pub fn next_segment(&self, from: usize, wanted: impl Fn(Footprint) -> bool) -> Option<usize> {
        (from..self.segments.capacity())
            .find(|&id| (self.segments.get(id)).is_some_and(|it| wanted(it.footprint())))
    }

    pub fn move_to_file(&mut self, segment: usize, space: &mut Space) -> Result<(), Error> {
        self.segments[segment].move_to_file(space)
    }

    pub fn load(&mut self, segment: usize, space: &mut Space) -> Result<(), Error> {
        self.segments[segment].load(space)
    }

    #[inline]
    fn segment_of(&self, tag: Tag) -> usize {
        self.directory[tag.prefix(self.depth)] as usize
    }

    #[cold]
    fn reserve_slowly(&mut self, tag: Tag, space: &mut Space) -> Result<(), Error> {
        while self.directory.is_empty() || self.segments[self.segment_of(tag)].is_full() {
            self.grow(tag, space)?;
        }
        self.reserve_overlay(self.segment_of(tag), space).map(drop)
    }

    /// Makes room for a word, if the segment is in a file. True if that took a merge.
    #[cold]
    fn reserve_overlay(&mut self, segment: usize, space: &mut Space) -> Result<bool, Error> {
        let (segment, mut merged) = (&mut self.segments[segment], false);
        let reserve = |body: &mut Body, space: &Space| match body {
            Body::Resident(_) => Ok(true),
            Body::Filed(filed) => filed.reserve(&space.pool),
        };
        while !segment.edit(space, reserve)? {
            if space.memory.has_room_for_segment() {
                segment.load(space)?;
            } else {
                segment.move_to_file(space)?;
            }
            merged = true;
        }
        Ok(merged)
    }

    #[cold]
    fn edit_filed<T>(
        &mut self,
        segment: usize,
        space: &mut Space,
        work: impl FnOnce(&mut Filed) -> T,
    ) -> T {
        self.segments[segment].edit(space, |body, _| match body {
            Body::Filed(filed) => work(filed),
            Body::Resident(_) => unreachable!("the caller saw it in a file"),
        })
    }
}

/// The most memory that bringing one segment back takes.
pub(super) const MAX_SEGMENT_BYTES: usize = MAX_SLOTS * slots::SLOT_BYTES;
