//! A table of index slots in memory, with linear probing.

use std::sync::Arc;

use spillway_memory::{Block, Pool, prefetch};

use crate::store::Error;
use crate::store::address::Address;

/// A slot is a tag followed by an address, or zero if it is empty.
pub const TAG_BITS: u32 = u64::BITS - Address::BITS;
pub const SLOT_BYTES: usize = size_of::<u64>();
pub const MIN_SLOTS: usize = 8;
/// Large enough that the list of segments stays in the processor's cache.
pub const MAX_SLOTS: usize = 8192;

/// The part of a key's hash that the index keeps, in the high bits. Never zero.
#[derive(Clone, Copy)]
pub struct Tag(pub(super) u64);

impl Tag {
    #[inline]
    pub fn of(hash: u64) -> Self {
        Self((hash >> Address::BITS).max(1) << Address::BITS)
    }

    #[inline]
    pub(super) fn home(self, slots: usize) -> usize {
        (self.0 >> Address::BITS) as usize & (slots - 1)
    }

    #[inline]
    pub(super) fn prefix(self, bits: u32) -> usize {
        self.0.checked_shr(u64::BITS - bits).unwrap_or(0) as usize
    }

    #[inline]
    pub(super) fn is_in(self, word: u64) -> bool {
        (word ^ self.0) >> Address::BITS == 0
    }

    #[inline]
    pub(super) fn with(self, address: Address) -> u64 {
        self.0 | address.to_bits()
    }
}

/// 27/32 of the slots. A split halves that, which bounds the index at 19 bytes a key.
#[inline]
pub fn room_in(slots: usize) -> usize {
    slots * 27 / 32
}

pub struct Slots {
    block: Block,
    len: usize,
}

impl Slots {
    pub fn new(slots: usize, pool: &Arc<Pool>) -> Result<Self, Error> {
        let mut block = pool.allocate(slots * SLOT_BYTES)?;
        block.words_mut().fill(0);
        Ok(Self { block, len: 0 })
    }

    /// A table from the [bytes](Self::bytes) of one that had `len` words.
    pub fn restored(block: Block, len: usize) -> Self {
        Self { block, len }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn slots(&self) -> usize {
        self.block.words().len()
    }

    pub fn bytes(&self) -> &[u8] {
        self.block.bytes()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.len >= room_in(self.slots())
    }

    pub fn words(&self) -> impl Iterator<Item = u64> {
        self.block.words().iter().copied().filter(|&word| word != 0)
    }

    #[inline]
    pub fn word(&self, slot: usize) -> u64 {
        self.block.words()[slot]
    }

    /// Prepares the cache for the few slots that a search usually reads.
    #[inline]
    pub fn expect_search(&self, tag: Tag) {
        let slots = self.block.words();
        prefetch(&slots[tag.home(slots.len())..], 4 * SLOT_BYTES);
    }

    /// Offers the addresses under `tag` to `accept` until it takes one, and tells in which slot.
    #[inline(always)]
    pub fn find<T>(
        &self,
        tag: Tag,
        mut accept: impl FnMut(Address) -> Option<T>,
    ) -> Option<(usize, T)> {
        let slots = self.block.words();
        let mut slot = tag.home(slots.len());
        while slots[slot] != 0 {
            if tag.is_in(slots[slot])
                && let Some(found) = accept(Address::from_bits(slots[slot]))
            {
                return Some((slot, found));
            }
            slot = (slot + 1) & (slots.len() - 1);
        }
        None
    }

    #[inline]
    pub fn insert(&mut self, word: u64) {
        let slots = self.block.words_mut();
        let mut slot = Tag(word).home(slots.len());
        while slots[slot] != 0 {
            slot = (slot + 1) & (slots.len() - 1);
        }
        slots[slot] = word;
        self.len += 1;
    }

    /// False if a word has the same tag.
    #[inline]
    pub fn insert_if_unique(&mut self, word: u64) -> bool {
        let slots = self.block.words_mut();
        let mut slot = Tag(word).home(slots.len());
        while slots[slot] != 0 {
            if Tag(word).is_in(slots[slot]) {
                return false;
            }
            slot = (slot + 1) & (slots.len() - 1);
        }
        slots[slot] = word;
        self.len += 1;
        true
    }

    /// The new word must have the tag of the old one.
    #[inline]
    pub fn replace(&mut self, slot: usize, word: u64) {
        self.block.words_mut()[slot] = word;
    }

    /// Closes the gap with later members of the run, so that removal leaves no tombstone.
    #[inline(always)]
    pub fn remove(&mut self, mut gap: usize) {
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
