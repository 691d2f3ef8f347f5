//! A partition's hash index: from a key's hash to its record's address.
//!
//! This is extendible hashing. A directory picks a segment by the first bits of a slot's tag, and
//! the last bits pick where linear probing starts. A segment doubles until it has its full size,
//! and splits after that, so no step moves more than one segment. The tag has all the bits that
//! this needs: growing and shrinking never read a record.

use std::sync::Arc;

use slab::Slab;
use spillway_memory::{Block, Pool};

use super::Error;
use super::extent::Address;

/// A slot is a tag followed by an address, or zero if it is empty.
const TAG_BITS: u32 = u64::BITS - Address::BITS;
const MIN_SLOTS: usize = 8;
/// Large enough that the list of segments stays in the processor's cache.
const MAX_SLOTS: usize = 8192;
const MAX_DEPTH: u32 = TAG_BITS - MAX_SLOTS.ilog2();

/// The part of a key's hash that the index keeps, in the high bits. Never zero.
#[derive(Clone, Copy)]
pub(super) struct Tag(u64);

impl Tag {
    #[inline]
    pub fn of(hash: u64) -> Self {
        Self((hash >> Address::BITS).max(1) << Address::BITS)
    }

    #[inline]
    fn home(self, slots: usize) -> usize {
        (self.0 >> Address::BITS) as usize & (slots - 1)
    }

    #[inline]
    fn prefix(self, bits: u32) -> usize {
        self.0.checked_shr(u64::BITS - bits).unwrap_or(0) as usize
    }
}

/// Where a slot is. It holds until the next `reserve` or `remove`.
#[derive(Clone, Copy)]
pub(super) struct Position {
    segment: usize,
    slot: usize,
}

#[derive(Default)]
pub(super) struct Index {
    /// `2^depth` segment numbers, or none while the index is empty.
    directory: Vec<u32>,
    depth: u32,
    segments: Slab<Segment>,
    bytes: usize,
}

impl Index {
    /// The memory that the segments take.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Offers the addresses under `tag` to `accept` until it takes one.
    #[inline]
    pub fn find<T>(
        &self,
        tag: Tag,
        mut accept: impl FnMut(Address) -> Option<T>,
    ) -> Option<(Position, T)> {
        let segment = *self.directory.get(tag.prefix(self.depth))? as usize;
        let slots = self.segments[segment].block.words();
        let mut slot = tag.home(slots.len());
        while slots[slot] != 0 {
            if (slots[slot] ^ tag.0) >> Address::BITS == 0
                && let Some(found) = accept(Address::from_bits(slots[slot]))
            {
                return Some((Position { segment, slot }, found));
            }
            slot = (slot + 1) & (slots.len() - 1);
        }
        None
    }

    /// The first word that a search for `tag` reads. Reading it early warms the cache.
    #[inline]
    pub fn first_word(&self, tag: Tag) -> u64 {
        let slots = self.segments[self.segment_of(tag)].block.words();
        slots[tag.home(slots.len())]
    }

    /// Makes room for one more slot under `tag`, so that `insert` cannot fail.
    #[inline]
    pub fn reserve(&mut self, tag: Tag, pool: &Arc<Pool>) -> Result<(), Error> {
        while self.directory.is_empty() || self.segments[self.segment_of(tag)].is_full() {
            self.grow(tag, pool)?;
        }
        Ok(())
    }

    #[inline]
    pub fn insert(&mut self, tag: Tag, address: Address) {
        let segment = self.segment_of(tag);
        self.segments[segment].insert(tag.0 | address.to_bits());
    }

    #[inline]
    pub fn redirect(&mut self, at: Position, tag: Tag, address: Address) {
        self.segments[at.segment].block.words_mut()[at.slot] = tag.0 | address.to_bits();
    }

    pub fn remove(&mut self, at: Position, tag: Tag, pool: &Arc<Pool>) {
        let segment = &mut self.segments[at.segment];
        segment.remove(at.slot);
        if segment.len < segment.slots() / 8 {
            // Shrinking only saves memory. Without memory for it, the segment stays as it is.
            let _ = self.shrink(tag, pool);
        }
    }

    #[inline]
    fn segment_of(&self, tag: Tag) -> usize {
        self.directory[tag.prefix(self.depth)] as usize
    }

    #[cold]
    fn grow(&mut self, tag: Tag, pool: &Arc<Pool>) -> Result<(), Error> {
        if self.directory.is_empty() {
            let first = Segment::new(MIN_SLOTS, 0, pool)?;
            self.directory.push(0);
            self.install(tag, first);
            return Ok(());
        }
        let old = self.segment_of(tag);
        let (slots, depth) = (self.segments[old].slots(), self.segments[old].depth);
        if slots < MAX_SLOTS {
            return self.rebuild(tag, &[old], 2 * slots, depth, pool);
        }
        if depth == MAX_DEPTH {
            return Err(Error::PartitionFull);
        }
        let mut halves = [
            Segment::new(slots, depth + 1, pool)?,
            Segment::new(slots, depth + 1, pool)?,
        ];
        if depth == self.depth {
            self.directory = self.directory.iter().flat_map(|&id| [id, id]).collect();
            self.depth += 1;
        }
        let bit = 1 << (u64::BITS - 1 - depth);
        for word in self.take(old).words() {
            halves[usize::from(word & bit != 0)].insert(word);
        }
        let [low, high] = halves;
        self.install(Tag(tag.0 & !bit), low);
        self.install(Tag(tag.0 | bit), high);
        Ok(())
    }

    /// Joins a nearly empty segment with its sibling, or else halves it.
    #[cold]
    fn shrink(&mut self, tag: Tag, pool: &Arc<Pool>) -> Result<(), Error> {
        let old = self.segment_of(tag);
        let Segment { len, depth, .. } = self.segments[old];
        if depth > 0 {
            let sibling = self.segment_of(Tag(tag.0 ^ (1 << (u64::BITS - depth))));
            let joint_len = len + self.segments[sibling].len;
            if self.segments[sibling].depth == depth && joint_len <= MAX_SLOTS / 2 {
                let slots = (2 * joint_len).next_power_of_two().max(MIN_SLOTS);
                return self.rebuild(tag, &[old, sibling], slots, depth - 1, pool);
            }
        }
        match self.segments[old].slots() {
            MIN_SLOTS => Ok(()),
            slots => self.rebuild(tag, &[old], slots / 2, depth, pool),
        }
    }

    /// Replaces the `old` segments with one of the given size and depth.
    fn rebuild(
        &mut self,
        tag: Tag,
        old: &[usize],
        slots: usize,
        depth: u32,
        pool: &Arc<Pool>,
    ) -> Result<(), Error> {
        let mut new = Segment::new(slots, depth, pool)?;
        for &segment in old {
            self.take(segment).words().for_each(|word| new.insert(word));
        }
        self.install(tag, new);
        Ok(())
    }

    fn take(&mut self, segment: usize) -> Segment {
        let segment = self.segments.remove(segment);
        self.bytes -= segment.block.bytes().len();
        segment
    }

    /// Makes `segment` the home of all tags that start as `tag` does, to the segment's depth.
    fn install(&mut self, tag: Tag, segment: Segment) {
        let span_bits = self.depth - segment.depth;
        let start = tag.prefix(segment.depth) << span_bits;
        self.bytes += segment.block.bytes().len();
        let id = self.segments.insert(segment) as u32;
        self.directory[start..start + (1 << span_bits)].fill(id);
    }
}

struct Segment {
    block: Block,
    len: usize,
    /// How many leading bits all tags in this segment share.
    depth: u32,
}

impl Segment {
    fn new(slots: usize, depth: u32, pool: &Arc<Pool>) -> Result<Self, Error> {
        let mut block = pool.allocate(slots * size_of::<u64>())?;
        block.words_mut().fill(0);
        Ok(Self {
            block,
            len: 0,
            depth,
        })
    }

    #[inline]
    fn slots(&self) -> usize {
        self.block.words().len()
    }

    /// 27/32 full. A split halves that, which bounds the index at 19 bytes a key.
    #[inline]
    fn is_full(&self) -> bool {
        self.len >= self.slots() * 27 / 32
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        self.block.words().iter().copied().filter(|&word| word != 0)
    }

    #[inline]
    fn insert(&mut self, word: u64) {
        let slots = self.block.words_mut();
        let mut slot = Tag(word).home(slots.len());
        while slots[slot] != 0 {
            slot = (slot + 1) & (slots.len() - 1);
        }
        slots[slot] = word;
        self.len += 1;
    }

    /// Closes the gap with later members of the run, so that removal leaves no tombstone.
    fn remove(&mut self, mut gap: usize) {
        let slots = self.block.words_mut();
        let mask = slots.len() - 1;
        let mut next = (gap + 1) & mask;
        while slots[next] != 0 {
            let from_home = next.wrapping_sub(Tag(slots[next]).home(slots.len())) & mask;
            if from_home >= next.wrapping_sub(gap) & mask {
                slots[gap] = slots[next];
                gap = next;
            }
            next = (next + 1) & mask;
        }
        slots[gap] = 0;
        self.len -= 1;
    }
}
