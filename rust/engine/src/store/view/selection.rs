//! Which records a view has.
//!
//! Each key group is cut into *slices* by a hash of the keys, so that even a backend with a single
//! key group can rewrite its state a part at a time. Slices are numbered through all key groups.

use std::ops::Range;

use crate::store::Epoch;

/// Java's `Selection` has the same number and the same hash. Checkpoints rely on both.
pub const SLICES_PER_GROUP: u32 = 16;

/// The changes since an epoch, and everything in some slices.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// Zero selects all records, and no deletions.
    pub since: Epoch,
    /// The slices whose records are selected even if they have not changed.
    pub rewritten: Range<u32>,
}

impl From<Epoch> for Selection {
    fn from(since: Epoch) -> Self {
        let rewritten = 0..0;
        Self { since, rewritten }
    }
}

impl Selection {
    /// Whether it has a record that last changed in this epoch.
    #[inline]
    pub fn has(&self, group: u16, key: &[u8], epoch: Epoch) -> bool {
        epoch >= self.since || self.rewrites(group, key)
    }

    /// Whether the key is in one of the slices.
    #[inline]
    pub fn rewrites(&self, group: u16, key: &[u8]) -> bool {
        let first = u32::from(group) * SLICES_PER_GROUP;
        let has = |slice| self.rewritten.contains(&(first + slice));
        self.since_in(Some(group)) == 0
            && ((has(0) && has(SLICES_PER_GROUP - 1)) || has(slice_of(key)))
    }

    /// The oldest epoch of its records in a key group, or in any.
    #[inline]
    pub fn since_in(&self, group: Option<u16>) -> Epoch {
        let Range { start, end } = self.rewritten;
        let groups = start / SLICES_PER_GROUP..end.div_ceil(SLICES_PER_GROUP);
        match start < end && group.is_none_or(|it| groups.contains(&it.into())) {
            true => 0,
            false => self.since,
        }
    }
}

fn slice_of(key: &[u8]) -> u32 {
    let mix = |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x9e37_79b1);
    key.iter().fold(1, mix) >> (u32::BITS - SLICES_PER_GROUP.ilog2())
}
