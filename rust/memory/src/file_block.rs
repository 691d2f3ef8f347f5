//! A run of bytes in a spill file.
#![allow(unsafe_code)]

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, slice};

use rustix::param::page_size;

use crate::file_set::offset_of;
use crate::locality::Locality;
use crate::spill_file::SpillFile;
use crate::{Error, SpillSpace};

/// Bytes in a spill file. They never change, though more can follow them, and their space is
/// reused only after the last clone has been dropped.
#[derive(Clone)]
pub struct FileBlock {
    /// Where the bytes are mapped. It is kept here so that a read follows no other pointer.
    start: Option<NonZeroUsize>,
    len: usize,
    lease: Arc<Lease>,
}

impl FileBlock {
    /// About what one block and its metadata take of the Rust heap.
    pub const HEAP_BYTES: usize = size_of::<Lease>() + 40;

    pub(crate) fn new(lease: Lease, bytes: &[u8]) -> Result<Self, Error> {
        let start = lease.file.mapped_at();
        let mut block = Self {
            start: start.and_then(|start| NonZeroUsize::new(start + lease.offset() as usize)),
            len: 0,
            lease: Arc::new(lease),
        };
        let fits = block.append_in_place(bytes)?;
        assert!(fits, "the lease was taken for these bytes");
        Ok(block)
    }

    /// How many bytes it has.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "no caller asks")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes, unless the file is not mapped.
    #[inline]
    pub fn mapped(&self) -> Option<&[u8]> {
        let start = ptr::with_exposed_provenance(self.start?.get());
        // SAFETY: `len` covers only bytes that have been written. The lease keeps the file mapped
        // and the range from being punched or reused, and takes writes only past every clone's end.
        Some(unsafe { slice::from_raw_parts(start, self.len) })
    }

    /// Starts to read a range, unless it is in the page cache. True if it is, going by its ends.
    pub fn prefetch(&self, range: Range<usize>) -> bool {
        let start = self.lease.offset() + range.start as u64;
        let is_one_page = start as usize % page_size() + range.len() <= page_size();
        let is_cached =
            self.is_cached(range.start) && (is_one_page || self.is_cached(range.end - 1));
        if !is_cached {
            self.read_ahead(range);
        }
        is_cached
    }

    pub(crate) fn read_ahead(&self, range: Range<usize>) {
        let start = self.lease.offset() + range.start as u64;
        (self.lease.space).read_ahead(&self.lease.file, start, range.len());
    }

    /// See [`Locality::note_miss`].
    pub(crate) fn note_miss(&self, offset: usize, locality: &mut Locality) -> bool {
        let lease = &self.lease;
        let block = lease.address ^ u64::from(lease.dir);
        locality.note_miss(block, offset, lease.space.used_bytes())
    }

    /// Whether a byte can be read without the disk.
    pub(crate) fn is_cached(&self, offset: usize) -> bool {
        (self.lease.file).is_cached(self.lease.offset() + offset as u64)
    }

    /// See [`SpillSpace::check`].
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.lease.space.check()
    }

    /// Says that the bytes do not fit their checksum. The whole space fails from then on.
    #[cold]
    pub fn report_damage(&self) -> Error {
        self.lease.space.report_damage(self.lease.file.dir())
    }

    /// Fills `into` from `offset` on, with `pread`.
    ///
    /// # Panics
    /// If the block ends before that.
    pub fn read_at(&self, offset: usize, into: &mut [u8]) -> Result<(), Error> {
        assert!(offset + into.len() <= self.len, "a read stays in its block");
        let lease = &self.lease;
        lease.file.read(lease.offset() + offset as u64, into)?;
        self.check()
    }

    /// A copy of some of the bytes, with `pread`.
    pub fn read_range(&self, range: Range<usize>) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; range.len()];
        self.read_at(range.start, &mut bytes)?;
        Ok(bytes)
    }

    /// A copy of the bytes, with `pread`: for scans, which would fault page by page.
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        self.read_range(0..self.len)
    }

    /// Adds bytes at the end, which clones do not see. On failure the block stays as it was.
    ///
    /// A block that outgrows its space moves to one at least twice as large, so all its moves
    /// together write less than twice its final length.
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        match self.append_in_place(bytes) {
            Ok(true) => return Ok(()),
            Err(error) if !error.is_disk_full() => return Err(error),
            Ok(false) | Err(_) => {}
        }
        *self = self.lease.space.place(self.len + bytes.len(), |lease| {
            let mut all = self.read()?;
            all.extend_from_slice(bytes);
            Self::new(lease, &all)
        })?;
        Ok(())
    }

    /// False if there is no room, or if a clone has taken it.
    fn append_in_place(&mut self, bytes: &[u8]) -> Result<bool, Error> {
        let (lease, end) = (&self.lease, self.len + bytes.len());
        let claim = || {
            lease
                .claimed_len
                .compare_exchange(self.len, end, Ordering::AcqRel, Ordering::Relaxed)
        };
        if end > 1 << lease.order || claim().is_err() {
            return Ok(false);
        }
        let space = &lease.space;
        space
            .used_bytes
            .fetch_add(bytes.len() as u64, Ordering::Relaxed);
        space.fill(&lease.file, lease.offset() + self.len as u64, bytes)?;
        self.len = end;
        Ok(true)
    }
}

/// A power-of-two range of a file.
pub(crate) struct Lease {
    file: Arc<SpillFile>,
    address: u64,
    /// Nothing before this is written again, not even after a failed write.
    claimed_len: AtomicUsize,
    order: u32,
    dir: u32,
    space: Arc<SpillSpace>,
}

impl Lease {
    pub(crate) fn new(
        space: &Arc<SpillSpace>,
        dir: usize,
        file: Arc<SpillFile>,
        address: u64,
        order: u32,
    ) -> Self {
        Self {
            file,
            address,
            claimed_len: AtomicUsize::new(0),
            order,
            dir: dir as u32,
            space: Arc::clone(space),
        }
    }

    fn offset(&self) -> u64 {
        offset_of(self.address)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let len = *self.claimed_len.get_mut() as u64;
        self.space.used_bytes.fetch_sub(len, Ordering::Relaxed);
        self.space.free(self.dir as usize, self.address, self.order);
    }
}
