//! A run of records that is addressed, cleaned and freed as one.
//!
//! Its first records may be in a file while the rest are in a *buffer* in memory. A move to the
//! file appends the buffer there, and changes no address.

use std::cell::Cell;
use std::sync::Arc;

use spillway_memory::{Block, FileBlock, Pool, ReadRoute, Share, SpillSpace, prefetch};

use super::liveness::{DeadSet, Liveness};
use super::queue::{self, Ticket};
use super::record::{Entry, Record};
use super::{Epoch, Error, Outline};

/// Only an extent of a single record is longer.
pub(super) const FULL_EXTENT_BYTES: usize = 1 << 18;
/// The first `pread` of a record takes twice the extent's average, within these bounds.
const MIN_FETCH_BYTES: usize = 256;
pub(super) const MAX_FETCH_BYTES: usize = 64 << 10;

/// An extent's bytes, detached from the store so that a file can be read without its lock.
pub(super) struct Contents {
    filed: Option<FileBlock>,
    buffered: Vec<u8>,
}

impl Contents {
    /// The bytes where they are, if that is all in a file and in the page cache. It saves copying
    /// the dead records.
    pub fn mapped(&self, route: &ReadRoute) -> Result<Option<&[u8]>, Error> {
        match &self.filed {
            Some(filed) if self.buffered.is_empty() => Ok(route.mapped_whole(filed)?),
            _ => Ok(None),
        }
    }

    pub fn read(self) -> Result<Vec<u8>, Error> {
        let Some(filed) = self.filed else {
            return Ok(self.buffered);
        };
        let mut bytes = vec![0; filed.len() + self.buffered.len()];
        let (first, rest) = bytes.split_at_mut(filed.len());
        filed.read_at(0, first)?;
        rest.copy_from_slice(&self.buffered);
        Ok(bytes)
    }
}

#[derive(Default)]
pub(super) struct Extent {
    filed: Option<FileBlock>,
    buffer: Option<Block>,
    dead: DeadSet,
    /// Where the buffer starts.
    filed_len: u32,
    len: u32,
    live_bytes: u32,
    /// The bytes before this offset belong to a view, and must not be overwritten.
    frozen_len: u32,
    /// How many views have yet to read this extent.
    pins: u32,
    records: u16,
    /// No record has changed later than this.
    pub newest_epoch: Epoch,
    /// Set by every access, and cleared when the extent is passed over for a move to a file.
    pub referenced: Cell<bool>,
    pub buffered_ticket: Option<Ticket>,
    pub sparse_ticket: Option<Ticket>,
}

impl Extent {
    /// An extent of one record that goes straight to a file.
    pub fn in_file(files: &Arc<SpillSpace>, entry: Entry<'_>) -> Result<Self, Error> {
        let mut bytes = vec![0; entry.size()];
        entry.write(&mut bytes, 0);
        let len = bytes.len() as u32;
        Ok(Self {
            filed: Some(files.write(&bytes)?),
            filed_len: len,
            len,
            live_bytes: len,
            records: 1,
            newest_epoch: entry.stamp.epoch(),
            ..Self::default()
        })
    }

    /// The bytes of all records, dead ones included.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The size of the buffer.
    pub fn memory_bytes(&self) -> usize {
        self.buffer.as_ref().map_or(0, |block| block.bytes().len())
    }

    /// About what it takes of the Rust heap, besides itself. It is taken to be in one queue.
    pub fn heap_bytes(&self) -> usize {
        let file_bytes = self.filed.as_ref().map_or(0, |_| FileBlock::HEAP_BYTES);
        file_bytes + self.dead.heap_bytes() + queue::MEMBER_BYTES
    }

    /// True if some of it is in a file, and all of it would fit a block.
    pub fn is_loadable(&self) -> bool {
        self.filed.is_some() && self.len() <= Pool::MAX_BLOCK_BYTES
    }

    #[inline]
    pub fn is_in_memory(&self, offset: usize) -> bool {
        offset >= self.filed_len as usize
    }

    pub fn is_dead(&self) -> bool {
        self.live_bytes == 0
    }

    pub fn is_sparse(&self) -> bool {
        self.live_bytes < self.len / 2
    }

    pub fn is_pinned(&self) -> bool {
        self.pins > 0
    }

    /// Nothing if it should be [fetched](Self::fetch).
    #[inline(always)]
    pub fn record(&self, offset: usize, route: &ReadRoute) -> Option<Record<'_>> {
        self.expect_read(offset, route).map(Record::read)
    }

    /// Reads a record that is in the file to the start of `into`.
    pub fn fetch(&self, offset: usize, into: &mut Vec<u8>) -> Result<(), Error> {
        let filed = self.filed.as_ref().expect("the record is in a file");
        let guess = (2 * self.mean_record_bytes()).clamp(MIN_FETCH_BYTES, MAX_FETCH_BYTES);
        let guess = guess.min(filed.len() - offset);
        into.resize(guess, 0);
        filed.read_at(offset, into)?;
        let size = Record::size_of(into);
        if size > guess {
            into.resize(size, 0);
            filed.read_at(offset + guess, &mut into[guess..])?;
        }
        Ok(())
    }

    /// Prepares the cache for a read of the record, and returns the bytes from there on.
    #[inline(always)]
    pub fn expect_read(&self, offset: usize, route: &ReadRoute) -> Option<&[u8]> {
        let bytes = match offset.checked_sub(self.filed_len as usize) {
            Some(offset) => &self.buffer.as_ref()?.bytes()[offset..],
            None => route.mapped(self.filed.as_ref()?, offset)?,
        };
        prefetch(bytes, self.mean_record_bytes());
        Some(bytes)
    }

    /// Prepares the cache for [`Self::kill`].
    #[inline]
    pub fn expect_death(&self, ordinal: u16) {
        self.dead.expect_insert(ordinal);
    }

    /// Returns the new record's offset, or nothing if the buffer or the extent has no room.
    #[inline]
    pub fn push(&mut self, entry: Entry<'_>) -> Option<usize> {
        let (offset, size) = (self.len(), entry.size());
        if offset + size > FULL_EXTENT_BYTES && offset > 0 {
            return None;
        }
        let start = offset - self.filed_len as usize;
        let buffer = self.buffer.as_mut()?.bytes_mut();
        entry.write(buffer.get_mut(start..start + size)?, self.records);
        // There are too many tails for the processor to follow each.
        prefetch(&buffer[start + size..], size);
        self.newest_epoch = self.newest_epoch.max(entry.stamp.epoch());
        self.records += 1;
        self.len += size as u32;
        self.live_bytes += size as u32;
        Some(offset)
    }

    /// Takes a buffer with room for `size` more, and of `wanted_bytes` if it can use that much.
    pub fn grow(
        &mut self,
        size: usize,
        wanted_bytes: usize,
        pool: &Arc<Pool>,
    ) -> Result<(), Error> {
        let buffered = self.buffered();
        let usable_bytes = wanted_bytes.min(FULL_EXTENT_BYTES - self.filed_len as usize);
        let mut block = pool.allocate(usable_bytes.max(buffered.len() + size))?;
        block.bytes_mut()[..buffered.len()].copy_from_slice(buffered);
        self.buffer = Some(block);
        Ok(())
    }

    /// Replaces a record with one of the same size, unless it is in a file or a view holds it.
    #[inline]
    pub fn overwrite(&mut self, offset: usize, ordinal: u16, entry: Entry<'_>) -> bool {
        match (
            offset.checked_sub(self.filed_len as usize),
            &mut self.buffer,
        ) {
            (Some(start), Some(block)) if offset >= self.frozen_len as usize => {
                entry.write(&mut block.bytes_mut()[start..], ordinal);
                self.newest_epoch = self.newest_epoch.max(entry.stamp.epoch());
                self.referenced.set(true);
                true
            }
            _ => false,
        }
    }

    #[inline]
    pub fn kill(&mut self, ordinal: u16, size: usize, bookkeeping: &mut Share) {
        self.dead.insert(ordinal, self.records, bookkeeping);
        self.live_bytes -= size as u32;
    }

    pub fn move_to_file(&mut self, files: &Arc<SpillSpace>) -> Result<(), Error> {
        let Some(block) = &self.buffer else {
            return Ok(());
        };
        let buffered = &block.bytes()[..(self.len - self.filed_len) as usize];
        match &mut self.filed {
            Some(filed) => filed.append(buffered)?,
            None => self.filed = Some(files.write(buffered)?),
        }
        (self.buffer, self.filed_len) = (None, self.len);
        Ok(())
    }

    pub fn load(&mut self, pool: &Arc<Pool>) -> Result<(), Error> {
        if let Some(filed) = &self.filed {
            let mut block = pool.allocate(self.len())?;
            let (first, rest) = block.bytes_mut()[..self.len()].split_at_mut(filed.len());
            filed.read_at(0, first)?;
            rest.copy_from_slice(self.buffered());
            (self.filed, self.buffer, self.filed_len) = (None, Some(block), 0);
        }
        Ok(())
    }

    pub fn liveness(&self) -> Liveness {
        Liveness {
            len: self.len(),
            dead: self.dead.clone(),
        }
    }

    pub fn outline(&self, mut visit: impl FnMut(Outline<'_>)) -> Result<(), Error> {
        if let Some(filed) = (self.filed.as_ref()).filter(|it| it.len() > FULL_EXTENT_BYTES) {
            let mut start = vec![0; MAX_FETCH_BYTES];
            filed.read_at(0, &mut start)?;
            visit(Record::outline(&start));
            return Ok(());
        }
        let bytes = self.contents().read()?;
        for (_, Record { entry, .. }) in self.liveness().records(&bytes) {
            let Entry { key, value, .. } = entry;
            let bytes = (key.len() + value.len()) as u64;
            visit(Outline { key, value, bytes });
        }
        Ok(())
    }

    pub fn contents(&self) -> Contents {
        Contents {
            filed: self.filed.clone(),
            buffered: self.buffered().to_vec(),
        }
    }

    pub fn pin(&mut self) {
        self.pins += 1;
        self.frozen_len = self.len;
    }

    pub fn unpin(&mut self) {
        self.pins -= 1;
        if self.pins == 0 {
            self.frozen_len = 0;
        }
    }

    #[inline]
    fn mean_record_bytes(&self) -> usize {
        (self.len / u32::from(self.records)) as usize
    }

    fn buffered(&self) -> &[u8] {
        let len = (self.len - self.filed_len) as usize;
        self.buffer.as_ref().map_or(&[], |it| &it.bytes()[..len])
    }
}
