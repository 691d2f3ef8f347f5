//! Deletes the parts of collections that have been cleared: at once if they are few, and otherwise a
//! few with each write.

use std::collections::VecDeque;

use super::{CollectionKind, Collections, Head};
use crate::store::{Error, PartitionId, Store, batch};

const PARTS_AT_ONCE: usize = 64;
const PARTS_PER_WRITE: usize = 4;
const PARTS_PER_SLICE: usize = 1024;
/// With more readable ones than this, the oldest goes.
const MAX_READABLE: usize = 32;

/// A collection whose root is gone, and whose parts are not.
#[derive(Clone, Copy)]
pub(in crate::store) struct Cleared {
    pub roots: PartitionId,
    pub head: Head,
}

#[derive(Default)]
pub(in crate::store) struct Queues {
    readable: VecDeque<Cleared>,
    due: VecDeque<Cleared>,
    /// The parts that have been made since the last write ended. A read that splits a map makes many.
    pub(super) new_parts: usize,
}

impl Queues {
    pub fn all(&self) -> impl Iterator<Item = Cleared> {
        self.readable.iter().chain(&self.due).copied()
    }

    pub(super) fn readable(&self, roots: PartitionId, number: u64) -> Option<Head> {
        let is_it = |it: &&Cleared| it.roots == roots && it.head.number == number;
        self.readable.iter().find(is_it).map(|it| it.head)
    }
}

impl Store {
    /// Says that nobody reads the collections that have been cleared so far.
    pub fn release_cleared(&self) -> Result<(), Error> {
        self.with_table(|table| {
            let Queues { readable, due, .. } = &mut table.catalog().cleared;
            due.append(readable);
            Ok(())
        })
    }

    /// Purges for about a millisecond, and tells whether there is more.
    pub fn purge_cleared(&self) -> Result<bool, Error> {
        let mut has_more = false;
        self.with_collections(PartitionId::from_bits(0), |it| {
            it.purge_due(PARTS_PER_SLICE)?;
            has_more = !it.catalog.cleared.due.is_empty();
            Ok(())
        })?;
        Ok(has_more)
    }
}

impl Collections<'_> {
    /// Takes a head whose root the caller removes or replaces.
    pub(super) fn discard(&mut self, mut head: Head, stays_readable: bool) -> Result<(), Error> {
        let roots = self.roots;
        self.catalog.oversize.remove(&(roots, head.number));
        self.outcome.is_oversize = false;
        if stays_readable {
            let Queues { readable, due, .. } = &mut self.catalog.cleared;
            readable.push_back(Cleared { roots, head });
            due.extend(readable.drain(..readable.len().saturating_sub(MAX_READABLE)));
        } else if !self.purge(&mut head, PARTS_AT_ONCE)? {
            self.catalog.cleared.due.push_back(Cleared { roots, head });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn purge_with_write(&mut self) -> Result<(), Error> {
        let new_parts = std::mem::take(&mut self.catalog.cleared.new_parts);
        self.purge_due(PARTS_PER_WRITE + 2 * new_parts)
    }

    #[inline]
    fn purge_due(&mut self, mut parts: usize) -> Result<(), Error> {
        while parts > 0
            && let Some(mut oldest) = self.catalog.cleared.due.pop_front()
        {
            let own = std::mem::replace(&mut self.roots, oldest.roots);
            let before = self.table.entries(self.parts());
            let is_done = self.purge(&mut oldest.head, parts);
            let purged = before - self.table.entries(self.parts());
            self.roots = own;
            if !is_done? {
                self.catalog.cleared.due.push_front(oldest);
                break;
            }
            parts = parts.saturating_sub(1 + purged as usize);
        }
        Ok(())
    }

    /// Deletes up to so many parts, and tells whether that was all.
    fn purge(&mut self, head: &mut Head, parts: usize) -> Result<bool, Error> {
        if self.table.collection_kind(self.roots.state) == Some(CollectionKind::Lists) {
            self.expect_chunks(*head, head.first_chunk)?;
            for chunk in (head.first_chunk..head.end_chunk).take(parts) {
                self.name_part(head.number, &chunk.to_be_bytes());
                self.remove_part()?;
                self.tidy()?;
                head.first_chunk = chunk + 1;
            }
            return Ok(head.first_chunk >= head.end_chunk);
        }
        let keys = self.part_keys(*head, None, parts)?;
        for (key, _) in batch::records(&keys) {
            self.remove_element_at(key)?;
            self.tidy()?;
        }
        let is_done = self.part_keys(*head, None, 1)?.is_empty();
        if is_done {
            self.unhash_map(*head)?;
        }
        Ok(is_done)
    }
}
