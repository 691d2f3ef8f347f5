//! A part of an index, in memory or in a file, and the accounts of what it takes.

use super::filed::Filed;
use super::slots::{SLOT_BYTES, Slots, room_in};
use crate::store::Error;
use crate::store::space::{Space, heap_bytes};

/// A smaller segment stays in memory, since its metadata in a file would take about as much.
const MIN_MOVABLE_BYTES: usize = 512;

/// What one segment takes, or all of a store's.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    /// Blocks of the pool.
    pub block_bytes: usize,
    /// The memory that writing to files would free.
    pub movable_bytes: usize,
    /// What would have to be written, if all had changes.
    pub table_bytes: usize,
    /// Tables that are in files.
    pub filed_bytes: usize,
    heap_bytes: usize,
}

impl Footprint {
    /// Notes that a segment has changed.
    pub(super) fn account(space: &mut Space, from: Self, to: Self) {
        let all = &mut space.index;
        all.block_bytes = all.block_bytes + to.block_bytes - from.block_bytes;
        all.movable_bytes = all.movable_bytes + to.movable_bytes - from.movable_bytes;
        all.table_bytes = all.table_bytes + to.table_bytes - from.table_bytes;
        all.filed_bytes = all.filed_bytes + to.filed_bytes - from.filed_bytes;
        space.bookkeeping.change(from.heap_bytes, to.heap_bytes);
    }

    /// True if writing this segment frees at least as much for each byte as the average one of
    /// `all` would. That bounds write amplification by the ratio of tables to memory.
    pub fn is_worth_writing(self, all: Self) -> bool {
        let product = |a: usize, b: usize| a as u128 * b as u128;
        self.movable_bytes > 0
            && product(self.movable_bytes, all.table_bytes)
                >= product(all.movable_bytes, self.table_bytes)
    }
}

pub enum Body {
    Resident(Slots),
    Filed(Box<Filed>),
}

pub struct Segment {
    pub body: Body,
    /// How many leading bits all tags in this segment share.
    pub depth: u32,
}

impl Segment {
    #[inline]
    pub fn resident(&self) -> Option<&Slots> {
        match &self.body {
            Body::Resident(slots) => Some(slots),
            Body::Filed(_) => None,
        }
    }

    pub fn len(&self) -> usize {
        match &self.body {
            Body::Resident(slots) => slots.len(),
            Body::Filed(filed) => filed.len(),
        }
    }

    pub fn slots(&self) -> usize {
        match &self.body {
            Body::Resident(slots) => slots.slots(),
            Body::Filed(filed) => filed.slots(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.len() >= room_in(self.slots())
    }

    pub fn footprint(&self) -> Footprint {
        let table_bytes = self.slots() * SLOT_BYTES;
        match &self.body {
            Body::Resident(_) => {
                let movable = table_bytes * usize::from(table_bytes >= MIN_MOVABLE_BYTES);
                Footprint {
                    block_bytes: table_bytes,
                    movable_bytes: movable,
                    table_bytes: movable,
                    ..Footprint::default()
                }
            }
            Body::Filed(filed) => {
                let dead_list_bytes = heap_bytes(filed.dead_list_bytes());
                Footprint {
                    block_bytes: filed.overlay_bytes(),
                    movable_bytes: filed.overlay_bytes() + dead_list_bytes,
                    table_bytes,
                    filed_bytes: table_bytes,
                    heap_bytes: heap_bytes(size_of::<Filed>())
                        + filed.base_heap_bytes()
                        + dead_list_bytes,
                }
            }
        }
    }

    /// Runs `work`, and accounts for what it changed.
    pub fn edit<T>(&mut self, space: &mut Space, work: impl FnOnce(&mut Body, &Space) -> T) -> T {
        let before = self.footprint();
        let result = work(&mut self.body, space);
        Footprint::account(space, before, self.footprint());
        result
    }

    /// Brings the segment to memory, if it is not there.
    pub fn load(&mut self, space: &mut Space) -> Result<(), Error> {
        self.edit(space, |body, space| {
            if let Body::Filed(filed) = body {
                *body = Body::Resident(filed.read(&space.pool)?);
            }
            Ok(())
        })
    }

    /// Leaves nothing of the segment in memory, unless it is too small for that.
    pub fn move_to_file(&mut self, space: &mut Space) -> Result<(), Error> {
        if self.footprint().movable_bytes == 0 {
            return Ok(());
        }
        self.edit(space, |body, space| {
            *body = Body::Filed(Box::new(match body {
                Body::Resident(slots) => Filed::write(slots, &space.files)?,
                Body::Filed(filed) => Filed::write(&filed.read(&space.pool)?, &space.files)?,
            }));
            Ok(())
        })
    }
}
