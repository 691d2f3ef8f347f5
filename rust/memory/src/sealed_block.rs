//! Bytes in a spill file whose checksums stay in memory.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::{Error, FileBlock, ReadRoute, SpillSpace, checksum};

/// A [`FileBlock`] that never grows, with a checksum for each page of `PAGE_BYTES`.
#[derive(Clone)]
pub struct SealedBlock<const PAGE_BYTES: usize> {
    block: FileBlock,
    checksums: Arc<[u32]>,
}

impl<const PAGE_BYTES: usize> SealedBlock<PAGE_BYTES> {
    /// See [`SpillSpace::write`].
    pub fn write(files: &Arc<SpillSpace>, bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self {
            block: files.write(bytes)?,
            checksums: bytes.chunks(PAGE_BYTES).map(checksum).collect(),
        })
    }

    /// How many bytes it has.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "no caller asks")]
    pub fn len(&self) -> usize {
        self.block.len()
    }

    /// About what it takes of the Rust heap.
    pub fn heap_bytes(&self) -> usize {
        FileBlock::HEAP_BYTES + size_of_val(&*self.checksums) + 4 * size_of::<usize>()
    }

    /// Where the page with this number is.
    pub fn place_of_page(&self, number: usize) -> (&FileBlock, Range<usize>) {
        let end = self.len().min((number + 1) * PAGE_BYTES);
        (&self.block, number * PAGE_BYTES..end)
    }

    /// The page with this number.
    pub fn page(&self, number: usize, route: &ReadRoute) -> Result<Cow<'_, [u8]>, Error> {
        let (_, range) = self.place_of_page(number);
        let mapped = route.mapped(&self.block, range.start);
        match mapped.map(|bytes| &bytes[..range.len()]) {
            Some(page) => self.verify(number, page).map(|()| Cow::Borrowed(page)),
            None => self.read_range(range).map(Cow::Owned),
        }
    }

    /// Fills `into`, which has the block's length, with `pread`.
    pub fn read_into(&self, into: &mut [u8]) -> Result<(), Error> {
        self.block.read_at(0, into)?;
        self.verify(0, into)
    }

    /// A copy of some of the bytes, with `pread`.
    pub fn read_range(&self, range: Range<usize>) -> Result<Vec<u8>, Error> {
        let first_page = range.start / PAGE_BYTES;
        let start = first_page * PAGE_BYTES;
        let end = self.len().min(range.end.next_multiple_of(PAGE_BYTES));
        let mut bytes = self.block.read_range(start..end)?;
        self.verify(first_page, &bytes)?;
        bytes.truncate(range.end - start);
        bytes.drain(..range.start - start);
        Ok(bytes)
    }

    fn verify(&self, first_page: usize, pages: &[u8]) -> Result<(), Error> {
        let mut pages = pages.chunks(PAGE_BYTES).zip(&self.checksums[first_page..]);
        match pages.all(|(page, &expected)| checksum(page) == expected) {
            true => Ok(()),
            false => Err(self.block.report_damage()),
        }
    }
}
