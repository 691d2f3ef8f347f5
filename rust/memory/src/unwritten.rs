//! The pages that a spill space has dirtied and not yet seen written to the disk.
//!
//! A container is charged for dirty pages and cannot reclaim them, while the kernel's own limit is
//! a share of the whole host's memory. The kernel may have written pages that are still listed.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use rustix::param::page_size;

use crate::spill_file::SpillFile;
use crate::{Share, SpillOptions, Total};

/// A chunk has one word of page bits.
const CHUNK_PAGES: u64 = u64::BITS as u64;
/// A writer that is too far ahead waits for one batch, so this bounds its pause.
const BATCH_BYTES: u64 = 4 << 20;
const SLOWEST_PACE_BYTES_PER_SECOND: f64 = 100e6;

/// A file's place in memory, which its `Weak` keeps from being reused, and a chunk's number.
type Chunk = (usize, u64);

/// A range of one file to be written back.
pub(crate) struct Batch {
    pub file: Weak<SpillFile>,
    pub offset: u64,
    pub len: u64,
}

pub(crate) struct Unwritten {
    chunks: BTreeMap<Chunk, (Weak<SpillFile>, u64)>,
    /// Sweeps the files in order, so every page has its turn and neighbours go together.
    hand: Chunk,
    own: Share,
    all: Total,
    max_bytes: usize,
}

impl Unwritten {
    pub(crate) fn new(options: &SpillOptions) -> Self {
        let all = options.quota.usage.unwritten.clone();
        Self {
            chunks: BTreeMap::new(),
            hand: (0, 0),
            own: all.share(),
            all,
            max_bytes: options.max_unwritten_bytes,
        }
    }

    pub(crate) fn add(&mut self, file: &Arc<SpillFile>, offset: u64, len: usize) {
        let page_bytes = page_size() as u64;
        let mut new_pages = 0;
        for page in offset / page_bytes..(offset + len as u64).div_ceil(page_bytes) {
            let chunk = self.chunks.entry((name(file), page / CHUNK_PAGES));
            let (_, pages) = chunk.or_insert_with(|| (Arc::downgrade(file), 0));
            let bit = 1 << (page % CHUNK_PAGES);
            new_pages += u64::from(*pages & bit == 0);
            *pages |= bit;
        }
        self.own.add((new_pages * page_bytes) as usize);
    }

    /// For a file that is about to be closed, which discards its pages.
    pub(crate) fn forget(&mut self, file: &Arc<SpillFile>) {
        let all = (name(file), 0)..=(name(file), u64::MAX);
        for (_, (_, pages)) in self.chunks.extract_if(all, |_, _| true) {
            self.own.subtract(bytes_of(pages));
        }
    }

    pub(crate) fn wants_write_back(&self) -> bool {
        self.has_part_in(self.max_bytes / 4, self.max_bytes / 64)
    }

    pub(crate) fn is_far_ahead(&self) -> bool {
        self.has_part_in(self.max_bytes, self.max_bytes / 16)
    }

    /// How long to wait before writing this much. It grows from half of the bound on, so that a
    /// writer meets the disk's speed in many short pauses, and a disk's hiccup is not one long one.
    pub(crate) fn pause_before(&self, len: usize) -> Duration {
        if !self.has_part_in(self.max_bytes / 2, self.max_bytes / 16) {
            return Duration::ZERO;
        }
        let lead = 2.0 * self.all.bytes() as f64 / self.max_bytes as f64 - 1.0;
        Duration::from_secs_f64(lead.clamp(0.0, 1.0) * len as f64 / SLOWEST_PACE_BYTES_PER_SECOND)
    }

    /// A space can only write its own pages, so one that has few is not held up by the others.
    fn has_part_in(&self, bytes: usize, own_bytes: usize) -> bool {
        self.all.bytes() > bytes && self.own.bytes() > own_bytes
    }

    pub(crate) fn take_batch(&mut self) -> Option<Batch> {
        let ahead = self.chunks.range(self.hand..).next();
        let (&(name, first), (file, _)) = ahead.or(self.chunks.first_key_value())?;
        let (file, mut last) = (Weak::clone(file), first);
        let chunk_bytes = CHUNK_PAGES * page_size() as u64;
        let (from, chunks) = match file.upgrade().is_some_and(|file| file.syncs_whole()) {
            true => (0, usize::MAX),
            false => (first, BATCH_BYTES.div_ceil(chunk_bytes) as usize),
        };
        let rest = (name, from)..=(name, u64::MAX);
        let taken = self.chunks.extract_if(rest, |_, _| true);
        for ((_, chunk), (_, pages)) in taken.take(chunks) {
            self.own.subtract(bytes_of(pages));
            last = chunk;
        }
        self.hand = (name, last + 1);
        Some(Batch {
            file,
            offset: first * chunk_bytes,
            len: (last + 1 - first) * chunk_bytes,
        })
    }
}

fn name(file: &Arc<SpillFile>) -> usize {
    Arc::as_ptr(file).addr()
}

fn bytes_of(pages: u64) -> usize {
    pages.count_ones() as usize * page_size()
}
