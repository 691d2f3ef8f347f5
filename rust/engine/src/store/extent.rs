//! A run of records that is addressed, cleaned and freed as one.
//!
//! Its first records may be in a file while the rest are in a *buffer* in memory. A move to the
//! file appends the buffer there, and changes no address.

use std::cell::Cell;
use std::sync::Arc;

use spillway_memory::{Block, FileBlock, Pool, ReadRoute, Share, SpillSpace, prefetch};

use super::liveness::{DeadSet, Liveness};
use super::prefetch::Patience;
use super::queue::{self, Ticket};
use super::record::{self, Entry, Record};
use super::{Epoch, Error, Outline};

/// Only an extent of a single record is longer.
pub(super) const FULL_EXTENT_BYTES: usize = 1 << 18;
/// The first `pread` of a record takes twice the extent's average, within these bounds, and no more
/// than its longest record.
const MIN_FETCH_BYTES: usize = 256;
pub(super) const MAX_FETCH_BYTES: usize = 64 << 10;

/// An extent is read whole, so its values must not take much more than this once they are plain.
/// A larger value is the only compressed one in its extent.
const MAX_PLAIN_BYTES: usize = 2 << 20;

/// What an extent's records have in common, dead ones included.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    longest_bytes: u32,
    /// Of the compressed values.
    plain_bytes: u32,
    /// A bit for each such value's dictionary, which others may share.
    dictionaries: u32,
}

impl Summary {
    #[inline]
    pub fn has_room_for(self, entry: Entry<'_>) -> bool {
        (entry.compressed()).is_none_or(|it| {
            self.plain_bytes == 0 || self.plain_bytes as usize + it.plain_len <= MAX_PLAIN_BYTES
        })
    }

    #[inline]
    pub fn add(&mut self, entry: Entry<'_>) {
        self.longest_bytes = self.longest_bytes.max(entry.size() as u32);
        if let Some(value) = entry.compressed() {
            self.plain_bytes += value.plain_len as u32;
            self.dictionaries |= 1 << (value.dictionary % 32);
        }
    }

    pub fn may_need(self, dictionary: u8) -> bool {
        self.dictionaries >> (dictionary % 32) & 1 == 1
    }
}

/// An extent's bytes, detached from the store so that a file can be read without its lock.
pub(super) struct Contents {
    filed: Option<FileBlock>,
    buffered: Vec<u8>,
    salt: u32,
}

impl Contents {
    /// The bytes where they are, if that is all in a file and in the page cache. It saves copying
    /// the dead records. See [`Self::read`] for what is `wanted`.
    pub fn mapped(&self, route: &ReadRoute, wanted: &Liveness) -> Result<Option<&[u8]>, Error> {
        let filed = self.filed.as_ref().filter(|_| self.buffered.is_empty());
        let Some(bytes) = filed.map_or(Ok(None), |it| route.mapped_whole(it))? else {
            return Ok(None);
        };
        self.verify(bytes, wanted).map(|()| Some(bytes))
    }

    /// The bytes, of which only the records that are `wanted` may be relied on.
    pub fn read(self, wanted: &Liveness) -> Result<Vec<u8>, Error> {
        let Some(filed) = &self.filed else {
            return Ok(self.buffered);
        };
        let mut bytes = vec![0; filed.len() + self.buffered.len()];
        self.read_into(&mut bytes, wanted).map(|()| bytes)
    }

    fn read_into(&self, bytes: &mut [u8], wanted: &Liveness) -> Result<(), Error> {
        let (first, rest) = bytes.split_at_mut(bytes.len() - self.buffered.len());
        (self.filed.iter()).try_for_each(|filed| filed.read_at(0, first))?;
        rest.copy_from_slice(&self.buffered);
        self.verify(bytes, wanted)
    }

    fn verify(&self, bytes: &[u8], wanted: &Liveness) -> Result<(), Error> {
        match &self.filed {
            Some(filed) if !wanted.is_intact(bytes, filed.len(), self.salt) => {
                Err(filed.report_damage().into())
            }
            _ => Ok(()),
        }
    }
}

/// Seals records, and adds them to an extent's part in a file. On failure that stays as it was.
pub(super) fn append_sealed(
    filed: &mut Option<FileBlock>,
    records: &mut [u8],
    salt: u32,
    files: &Arc<SpillSpace>,
) -> Result<(), Error> {
    record::seal(records, salt);
    match filed {
        Some(filed) => filed.append(records)?,
        None => *filed = Some(files.write(records)?),
    }
    Ok(())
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
    /// How many views and chores have yet to read this extent.
    pins: u32,
    records: u16,
    /// See [`record::seal`].
    salt: u32,
    pub summary: Summary,
    /// No record has changed later than this.
    pub newest_epoch: Epoch,
    /// Set by every access, and cleared when the extent is passed over for a move to a file.
    pub referenced: Cell<bool>,
    /// Whether it has only values that were left for the background to compress.
    pub is_uncompressed: bool,
    pub buffered_ticket: Option<Ticket>,
    /// Its place among the uncompressed extents if it is one, and otherwise among the sparse ones.
    pub cleaning_ticket: Option<Ticket>,
}

impl Extent {
    /// An extent without records or room.
    pub fn new(salt: u32) -> Self {
        Self {
            salt,
            ..Self::default()
        }
    }

    /// An extent of so many live records, whose bytes it has yet to get.
    pub fn of(records: u16, len: usize, summary: Summary, salt: u32) -> Self {
        Self {
            len: len as u32,
            live_bytes: len as u32,
            records,
            summary,
            ..Self::new(salt)
        }
    }

    /// Gives such an extent its bytes, in a file.
    pub fn written_to(
        mut self,
        files: &Arc<SpillSpace>,
        records: &mut [u8],
    ) -> Result<Self, Error> {
        append_sealed(&mut self.filed, records, self.salt, files)?;
        self.filed_len = self.len;
        Ok(self)
    }

    /// The same in memory.
    pub fn copied_to(mut self, pool: &Arc<Pool>, records: &[u8]) -> Result<Self, Error> {
        let block = self.buffer.insert(pool.allocate(records.len())?);
        block.bytes_mut()[..records.len()].copy_from_slice(records);
        Ok(self)
    }

    /// An extent of one record that goes straight to a file.
    pub fn in_file(files: &Arc<SpillSpace>, entry: Entry<'_>, salt: u32) -> Result<Self, Error> {
        let (mut bytes, mut summary) = (vec![0; entry.size()], Summary::default());
        entry.write(&mut bytes, 0);
        summary.add(entry);
        let mut extent = Self::of(1, bytes.len(), summary, salt);
        extent.newest_epoch = entry.stamp.epoch();
        extent.written_to(files, &mut bytes)
    }

    /// The bytes of all records, dead ones included.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The block that has its first [`Self::filed_len`] bytes.
    pub fn filed(&self) -> Option<&FileBlock> {
        self.filed.as_ref()
    }

    pub fn filed_len(&self) -> usize {
        self.filed_len as usize
    }

    pub fn salt(&self) -> u32 {
        self.salt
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

    pub fn is_alive(&self, ordinal: u16) -> bool {
        !self.dead.contains(ordinal)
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

    /// Nothing if it should be [fetched](Self::fetch), which also tells what is wrong with it.
    #[inline(always)]
    pub fn record(&self, offset: usize, route: &ReadRoute) -> Option<Record<'_>> {
        let bytes = self.expect_read(offset, route)?;
        match self.is_in_memory(offset) {
            true => Some(Record::read(bytes)),
            false => Record::read_sealed(bytes, self.salt),
        }
    }

    /// Reads a record that is in the file to the start of `into`.
    pub fn fetch(&self, offset: usize, into: &mut Vec<u8>) -> Result<(), Error> {
        let filed = self.filed.as_ref().expect("the record is in a file");
        let guess = self.first_fetch_bytes(offset);
        into.resize(guess, 0);
        filed.read_at(offset, into)?;
        let size = Record::claims(into).map_or(0, |(_, size)| size);
        if size > guess && size <= filed.len() - offset {
            into.resize(size, 0);
            filed.read_at(offset + guess, &mut into[guess..])?;
        }
        match Record::read_sealed(into, self.salt) {
            Some(_) => Ok(()),
            None => Err(filed.report_damage().into()),
        }
    }

    /// The step of a [prefetch](super::prefetch) that reads a record.
    pub fn prefetch(
        &self,
        offset: usize,
        patience: Patience,
        route: &ReadRoute,
    ) -> Option<Patience> {
        let Some(filed) = self.filed.as_ref().filter(|_| !self.is_in_memory(offset)) else {
            return Some(patience);
        };
        let len = self.first_fetch_bytes(offset).max(self.mean_record_bytes());
        patience.reach(filed, offset..filed.len().min(offset + len), route)
    }

    /// Starts to read all that it has in a file.
    pub fn prefetch_whole(&self) {
        if let Some(filed) = &self.filed {
            filed.prefetch(0..filed.len());
        }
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
        if (offset + size > FULL_EXTENT_BYTES && offset > 0) || !self.summary.has_room_for(entry) {
            return None;
        }
        let start = offset - self.filed_len as usize;
        let buffer = self.buffer.as_mut()?.bytes_mut();
        entry.write(buffer.get_mut(start..start + size)?, self.records);
        // There are too many tails for the processor to follow each.
        prefetch(&buffer[start + size..], size);
        self.newest_epoch = self.newest_epoch.max(entry.stamp.epoch());
        self.summary.add(entry);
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

    /// Replaces a record with one of the same size and plain size, unless it is in a file or a view holds it.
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
        let Some(block) = &mut self.buffer else {
            return Ok(());
        };
        let buffered = &mut block.bytes_mut()[..(self.len - self.filed_len) as usize];
        append_sealed(&mut self.filed, buffered, self.salt, files)?;
        (self.buffer, self.filed_len) = (None, self.len);
        Ok(())
    }

    /// Takes a longer block of a file in place of its own. What that lacks stays in a buffer.
    pub fn finish_write(&mut self, filed: FileBlock, pool: &Arc<Pool>) -> Result<(), Error> {
        let rest = &self.buffered()[filed.len() - self.filed_len()..];
        let mut buffer = None;
        if !rest.is_empty() {
            let block = buffer.insert(pool.allocate(rest.len())?);
            block.bytes_mut()[..rest.len()].copy_from_slice(rest);
        }
        (self.filed_len, self.filed, self.buffer) = (filed.len() as u32, Some(filed), buffer);
        Ok(())
    }

    pub fn load(&mut self, pool: &Arc<Pool>) -> Result<(), Error> {
        if self.filed.is_some() {
            // A view may still want records that have died.
            let all = Liveness {
                dead: DeadSet::default(),
                ..self.liveness()
            };
            let mut block = pool.allocate(self.len())?;
            (self.contents()).read_into(&mut block.bytes_mut()[..self.len()], &all)?;
            (self.filed, self.buffer, self.filed_len) = (None, Some(block), 0);
        }
        Ok(())
    }

    pub fn liveness(&self) -> Liveness {
        Liveness {
            len: self.len(),
            records: self.records,
            dead: self.dead.clone(),
        }
    }

    pub fn outline(&self, mut visit: impl FnMut(Outline<'_>)) -> Result<(), Error> {
        if let Some(filed) = (self.filed.as_ref()).filter(|it| it.len() > FULL_EXTENT_BYTES) {
            let mut start = vec![0; MAX_FETCH_BYTES];
            filed.read_at(0, &mut start)?;
            visit(Record::outline(&start).ok_or_else(|| filed.report_damage())?);
            return Ok(());
        }
        let liveness = self.liveness();
        let bytes = self.contents().read(&liveness)?;
        for (_, Record { entry, .. }) in liveness.records(&bytes) {
            visit(Outline::of(entry));
        }
        Ok(())
    }

    pub fn contents(&self) -> Contents {
        Contents {
            filed: self.filed.clone(),
            buffered: self.buffered().to_vec(),
            salt: self.salt,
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

    fn first_fetch_bytes(&self, offset: usize) -> usize {
        let guess = (2 * self.mean_record_bytes()).clamp(MIN_FETCH_BYTES, MAX_FETCH_BYTES);
        let left = self.filed_len as usize - offset;
        guess.min(self.summary.longest_bytes as usize).min(left)
    }

    pub fn buffered(&self) -> &[u8] {
        let len = (self.len - self.filed_len) as usize;
        self.buffer.as_ref().map_or(&[], |it| &it.bytes()[..len])
    }
}
