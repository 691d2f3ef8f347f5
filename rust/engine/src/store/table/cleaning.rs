//! When a table's garbage is cleaned, and which extent is next.

use super::Table;
use crate::store::Error;
use crate::store::background::Lead;
use crate::store::compression::ValueCompressor;
use crate::store::partition::Survivor;
use crate::store::space::ExtentId;

/// Garbage below this is never worth cleaning.
const GARBAGE_ALLOWANCE_BYTES: u64 = 256 << 10;
/// The garbage, in sixty-fourths of the live data, from which on extents are cleaned. Waiting until it
/// nearly equals live data lets extents decay, so that fewer records are copied, and still keeps the
/// store under twice its live size.
const CLEAN_AT: u64 = 56;
/// The store's thread is woken a little later, so that it then has several extents to clean.
const WAKE_AT: u64 = CLEAN_AT + 1;
/// By here that thread has fallen behind, and the task cleans too.
const HELP_AT: u64 = CLEAN_AT + 4;
/// An extent is read from the disk while this many before it are cleaned.
const CLEANINGS_AHEAD: usize = 4;
/// The thread is woken once so many extents wait to be compressed.
const WAKE_AT_UNCOMPRESSED: usize = 16;

impl Table {
    /// As [`Self::clean`], if writes have paid for it and no thread keeps up with them.
    #[inline]
    pub fn clean_on_credit(&mut self) -> Result<bool, Error> {
        let sixty_fourths = if self.bell.is_some() {
            HELP_AT
        } else {
            CLEAN_AT
        };
        Ok(self.space.cleaning_credit_bytes > 0
            && self.has_garbage(sixty_fourths)
            && self.clean()?)
    }

    /// Cleans one extent, if there is enough garbage. False if there is nothing to do for now.
    #[inline(never)]
    pub fn clean(&mut self) -> Result<bool, Error> {
        let Some(id) = self.next_to_clean() else {
            return Ok(false);
        };
        self.change(id.partition, |partition, space| {
            let len = partition.extent(id.extent()).len() as i64;
            space.cleaning_credit_bytes = (space.cleaning_credit_bytes - len).max(-len);
            partition.clean(space, id.extent()).map(|()| true)
        })
    }

    #[inline]
    pub fn wants_cleaning(&self, lead: Lead) -> bool {
        self.has_garbage(if lead == Lead::Long {
            CLEAN_AT
        } else {
            WAKE_AT
        }) && self.space.sparse.len() > 0
    }

    /// The extent that has been sparse longest, if there is enough garbage. Nothing if that extent is
    /// pinned, and it then goes last: cleaning would free nothing.
    pub fn next_to_clean(&mut self) -> Option<ExtentId> {
        if !self.wants_cleaning(Lead::Long) {
            return None;
        }
        if self.space.route.meets_disk()
            && let Some(later) = self.space.sparse.nth(CLEANINGS_AHEAD)
        {
            self.extent(later).prefetch_whole();
        }
        loop {
            let id = self.space.sparse.front()?;
            let (extent, space) = self.extent_in_space(id);
            if extent.is_sparse() {
                space.sparse.send_to_back(&mut extent.cleaning_ticket, id);
                return (!extent.is_pinned()).then_some(id);
            }
            // A tail has filled up again.
            space.sparse.leave(&mut extent.cleaning_ticket);
        }
    }

    /// Says whether anything does chores, so that compression can be left to it.
    pub fn set_has_helper(&mut self, has_helper: bool) {
        self.space.has_helper = has_helper;
    }

    #[inline]
    pub fn wants_compression(&self) -> bool {
        self.space.uncompressed.len() >= WAKE_AT_UNCOMPRESSED
    }

    /// Takes the extent that has waited longest to be compressed out of that queue.
    pub fn next_to_compress(&mut self) -> Option<ExtentId> {
        let id = self.space.uncompressed.front()?;
        let (extent, space) = self.extent_in_space(id);
        space.uncompressed.leave(&mut extent.cleaning_ticket);
        Some(id)
    }

    /// Moves some records of an extent that the caller has pinned.
    pub fn relocate(
        &mut self,
        id: ExtentId,
        bytes: &[u8],
        survivors: &[Survivor],
        compressor: Option<&ValueCompressor>,
    ) -> Result<(), Error> {
        self.change(id.partition, |partition, space| {
            partition.relocate(space, id.extent(), bytes, survivors, compressor)
        })
    }

    /// Whether garbage is over so many sixty-fourths of the live data.
    #[inline]
    fn has_garbage(&self, sixty_fourths: u64) -> bool {
        let allowed_bytes = self.space.live_bytes * sixty_fourths / 64;
        self.space.garbage_bytes > allowed_bytes + GARBAGE_ALLOWANCE_BYTES
    }
}
