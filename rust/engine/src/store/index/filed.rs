//! A segment in a file: a *base* that never changes, and the changes since then in memory.
//!
//! The base is the segment's table as it was in memory, so a search reads the few slots that it
//! would have probed there. New words go to the *overlay*, and slots of the base are only marked
//! as dead. An update does both.

use std::sync::Arc;

use spillway_memory::{Pool, ReadRoute, SealedBlock, SpillSpace};

use super::slots::{MIN_SLOTS, SLOT_BYTES, Slots, Tag};
use crate::store::Error;
use crate::store::address::Address;
use crate::store::prefetch::Patience;

/// What one checksum covers, and one `pread` fetches. Most runs of slots end within it.
const PAGE_BYTES: usize = 896;
/// An overlay that has filled this fraction of the base's size is merged into it.
const OVERLAY_DIVISOR: usize = 8;

#[derive(Clone, Copy)]
pub enum Place {
    Overlay(usize),
    Base(u16),
}

pub struct Filed {
    base: SealedBlock<PAGE_BYTES>,
    base_len: usize,
    /// In order.
    dead: Vec<u16>,
    overlay: Option<Slots>,
}

impl Filed {
    pub fn write(slots: &Slots, files: &Arc<SpillSpace>) -> Result<Self, Error> {
        Ok(Self {
            base: SealedBlock::write(files, slots.bytes())?,
            base_len: slots.len(),
            dead: Vec::new(),
            overlay: None,
        })
    }

    /// The base with all changes applied.
    pub fn read(&self, pool: &Arc<Pool>) -> Result<Slots, Error> {
        let mut block = pool.allocate(self.base.len())?;
        self.base.read_into(block.bytes_mut())?;
        let mut slots = Slots::restored(block, self.base_len);
        // A removal moves other words, so they are looked up again.
        let dead: Vec<_> = (self.dead.iter())
            .map(|&slot| slots.word(slot.into()))
            .collect();
        for word in dead {
            let is_it = |address| (address == Address::from_bits(word)).then_some(());
            let (slot, ()) = slots.find(Tag(word), is_it).expect("it is in the base");
            slots.remove(slot);
        }
        for word in self.overlay.iter().flat_map(Slots::words) {
            slots.insert(word);
        }
        Ok(slots)
    }

    pub fn len(&self) -> usize {
        self.base_len - self.dead.len() + self.overlay.as_ref().map_or(0, Slots::len)
    }

    pub fn slots(&self) -> usize {
        self.base.len() / SLOT_BYTES
    }

    pub fn overlay_bytes(&self) -> usize {
        self.overlay.as_ref().map_or(0, Slots::slots) * SLOT_BYTES
    }

    pub fn base_heap_bytes(&self) -> usize {
        self.base.heap_bytes()
    }

    pub fn dead_list_bytes(&self) -> usize {
        self.dead.capacity() * size_of::<u16>()
    }

    /// Offers the addresses under `tag` to `accept` until it takes one.
    pub fn search(
        &self,
        tag: Tag,
        route: &ReadRoute,
        mut accept: impl FnMut(Address) -> Result<bool, Error>,
    ) -> Result<Option<(Place, Address)>, Error> {
        if let Some(overlay) = &self.overlay
            && let Some((slot, address)) = search_slots(overlay, tag, &mut accept)?
        {
            return Ok(Some((Place::Overlay(slot), address)));
        }
        let mut slot = tag.home(self.slots());
        loop {
            let start = slot * SLOT_BYTES;
            let page = self.base.page(start / PAGE_BYTES, route)?;
            for &word in page[start % PAGE_BYTES..].as_chunks().0 {
                let (word, place) = (u64::from_ne_bytes(word), slot as u16);
                if word == 0 {
                    return Ok(None);
                }
                let address = Address::from_bits(word);
                if tag.is_in(word) && self.dead.binary_search(&place).is_err() && accept(address)? {
                    return Ok(Some((Place::Base(place), address)));
                }
                slot += 1;
            }
            slot %= self.slots();
        }
    }

    /// The step of a prefetch that reads where a search for `tag` begins.
    pub fn prefetch(&self, tag: Tag, patience: Patience, route: &ReadRoute) -> Option<Patience> {
        let start = tag.home(self.slots()) * SLOT_BYTES;
        let (block, range) = self.base.place_of_page(start / PAGE_BYTES);
        patience.reach(block, range, route)
    }

    /// Makes room for one more word in the overlay. False if it is time to merge instead.
    pub fn reserve(&mut self, pool: &Arc<Pool>) -> Result<bool, Error> {
        let slots = match &self.overlay {
            None => MIN_SLOTS,
            Some(overlay) if !overlay.is_full() => return Ok(true),
            Some(overlay) if overlay.slots() >= self.slots() / OVERLAY_DIVISOR => return Ok(false),
            Some(overlay) => 2 * overlay.slots(),
        };
        let mut larger = Slots::new(slots, pool)?;
        for word in self.overlay.iter().flat_map(Slots::words) {
            larger.insert(word);
        }
        self.overlay = Some(larger);
        Ok(true)
    }

    /// Room must have been reserved.
    pub fn insert(&mut self, word: u64) {
        self.overlay().insert(word);
    }

    /// Room must have been reserved, unless the old word is in the overlay.
    pub fn replace(&mut self, place: Place, word: u64) {
        match place {
            Place::Overlay(slot) => self.overlay().replace(slot, word),
            Place::Base(_) => {
                self.remove(place);
                self.insert(word);
            }
        }
    }

    pub fn remove(&mut self, place: Place) {
        match place {
            Place::Overlay(slot) => self.overlay().remove(slot),
            Place::Base(slot) => {
                let position = self.dead.partition_point(|&dead| dead < slot);
                self.dead.insert(position, slot);
            }
        }
    }

    fn overlay(&mut self) -> &mut Slots {
        self.overlay.as_mut().expect("there is an overlay")
    }
}

/// As [`Slots::find`], for an `accept` that can fail.
pub fn search_slots(
    slots: &Slots,
    tag: Tag,
    mut accept: impl FnMut(Address) -> Result<bool, Error>,
) -> Result<Option<(usize, Address)>, Error> {
    let found = slots.find(tag, |address| {
        let accepted = accept(address).map(|yes| yes.then_some(address));
        accepted.transpose()
    });
    found.map(|(slot, it)| Ok((slot, it?))).transpose()
}
