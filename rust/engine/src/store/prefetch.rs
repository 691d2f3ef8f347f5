//! Starts the disk's reads for an operation that is yet to come, so that many are in flight at once.
//!
//! The reads go to the page cache, and the operation finds them there. So a prefetch needs no buffer,
//! changes nothing, and cannot make an answer wrong.
//!
//! One read may tell where the next is: a page of the index, then a root, then the parts. So a
//! prefetch has *rounds*. Round `n` waits for the first `n` reads of such a chain, which the earlier
//! rounds have started, and starts the next. Round 0 never waits.

use std::ops::Range;

use spillway_memory::{FileBlock, ReadRoute};

use super::{Error, PartitionId, Store};

/// What an operation reads of its entry.
#[derive(Clone, Copy, Debug)]
pub enum Need<'a> {
    /// Its record. Of a collection, the root.
    Entry,
    /// What a map has under this key.
    Element(&'a [u8]),
    /// The first few dozen parts of a collection.
    Elements,
}

/// How many more reads of a chain a round waits for.
#[derive(Clone, Copy, Default)]
pub(super) struct Patience(u32);

impl Patience {
    /// Takes one read of the chain. Nothing if the round ends there, having started it.
    pub fn reach(self, block: &FileBlock, range: Range<usize>, route: &ReadRoute) -> Option<Self> {
        match self.0.checked_sub(1) {
            Some(left) => Some(Self(left)),
            None => route.prefetch(block, range).then_some(self),
        }
    }
}

impl Store {
    /// True if the operation has no read left to start. In round 0 that means that it will not wait.
    pub fn prefetch(
        &self,
        id: PartitionId,
        key: &[u8],
        need: Need<'_>,
        round: u32,
    ) -> Result<bool, Error> {
        let patience = self.with_table(|table| table.prefetch(id, key, Patience(round)))?;
        match (patience, need) {
            (None, _) | (_, Need::Entry) => Ok(patience.is_some()),
            (Some(patience), _) => self.prefetch_parts(id, key, need, patience),
        }
    }
}
