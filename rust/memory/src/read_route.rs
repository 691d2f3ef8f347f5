//! Whether records are read through the mapping or with `pread`.
//!
//! The mapping is the faster while files are in the page cache. Once they are not, each fault reads
//! hundreds of kilobytes around its page and pushes as much out, where `pread` reads what it needs.
//! `MADV_RANDOM` would stop that too, but then some kernels do not see which pages are in use.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use crate::locality::Locality;
use crate::{Error, FileBlock};

/// A prime, so that samples do not keep step with a pattern of reads.
const READS_PER_SAMPLE: u32 = 61;

/// Faults that are rarer than this cost less than a system call for every read would.
const CACHED_SAMPLES_TO_MAP: u32 = 256;

/// Asks now and then whether the page that is about to be read is in the cache.
#[derive(Default)]
pub struct ReadRoute {
    reads_until_sample: Cell<u32>,
    cached_samples_wanted: Cell<u32>,
    locality: RefCell<Locality>,
}

impl ReadRoute {
    /// The block's bytes from `offset` on, unless they should be read with `pread`.
    #[inline]
    pub fn mapped<'a>(&self, block: &'a FileBlock, offset: usize) -> Option<&'a [u8]> {
        self.sample(|| block.is_cached(offset));
        let bytes = block.mapped().filter(|_| !self.meets_disk())?;
        Some(&bytes[offset..])
    }

    /// Whether reads have lately missed the page cache.
    #[inline]
    pub fn meets_disk(&self) -> bool {
        self.cached_samples_wanted.get() > 0
    }

    /// See [`FileBlock::prefetch`]. It counts as a read, since the one that follows will not miss.
    pub fn prefetch(&self, block: &FileBlock, range: Range<usize>) -> bool {
        let offset = range.start;
        let is_cached = block.prefetch(range);
        self.sample(|| is_cached);
        if !is_cached && block.note_miss(offset, &mut self.locality.borrow_mut()) {
            block.read_ahead(0..block.len());
        }
        is_cached
    }

    /// All of the block's bytes, unless they should be read with `pread`. A block may have left
    /// the cache long before the ones that are sampled, so this asks about it as well.
    pub fn mapped_whole<'a>(&self, block: &'a FileBlock) -> Result<Option<&'a [u8]>, Error> {
        block.check()?;
        let is_cached = !self.meets_disk() && block.is_cached(0);
        Ok(block.mapped().filter(|_| is_cached))
    }

    #[inline]
    fn sample(&self, is_cached: impl FnOnce() -> bool) {
        match self.reads_until_sample.get().checked_sub(1) {
            Some(left) => self.reads_until_sample.set(left),
            None => self.note(is_cached()),
        }
    }

    #[cold]
    fn note(&self, is_cached: bool) {
        self.reads_until_sample.set(READS_PER_SAMPLE - 1);
        self.cached_samples_wanted.set(match is_cached {
            true => self.cached_samples_wanted.get().saturating_sub(1),
            false => CACHED_SAMPLES_TO_MAP,
        });
    }
}
