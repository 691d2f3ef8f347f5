//! A run of records that is allocated, moved to a file and freed as one.

use std::sync::Arc;

use spillway_memory::{Block, FileBlock, SpillSpace};

use super::queue::Ticket;
use super::record::{self, Entry, Record};
use super::{Epoch, Error, batch};

/// Every record starts within this many bytes of its extent's start.
pub(super) const FULL_EXTENT_BYTES: usize = 1 << 18;

/// Where a record is, within its partition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Address {
    pub extent: usize,
    pub offset: usize,
}

impl Address {
    const EXTENT_BITS: u32 = 18;
    const OFFSET_BITS: u32 = (FULL_EXTENT_BYTES / record::ALIGN).ilog2();
    pub const BITS: u32 = Self::EXTENT_BITS + Self::OFFSET_BITS;
    pub const MAX_EXTENTS: usize = 1 << Self::EXTENT_BITS;

    #[inline]
    pub fn to_bits(self) -> u64 {
        ((self.extent << Self::OFFSET_BITS) | (self.offset / record::ALIGN)) as u64
    }

    /// Ignores the bits above [`Self::BITS`].
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self {
            extent: (bits >> Self::OFFSET_BITS) as usize % Self::MAX_EXTENTS,
            offset: bits as usize % (1 << Self::OFFSET_BITS) * record::ALIGN,
        }
    }
}

/// Which records of an extent are dead, by ordinal. A view shares it until the next death.
#[derive(Clone, Default)]
struct DeadSet(Option<Arc<[u64]>>);

impl DeadSet {
    fn contains(&self, ordinal: u16) -> bool {
        let word = self
            .0
            .as_ref()
            .and_then(|words| words.get(usize::from(ordinal / 64)));
        word.is_some_and(|word| word >> (ordinal % 64) & 1 == 1)
    }

    #[inline]
    fn insert(&mut self, ordinal: u16, records: u16) {
        let word = usize::from(ordinal / 64);
        let words = match &mut self.0 {
            Some(words) if word < words.len() => words,
            short => {
                let mut words = short.as_deref().unwrap_or_default().to_vec();
                words.resize(usize::from(records).div_ceil(64), 0);
                short.insert(words.into())
            }
        };
        Arc::make_mut(words)[word] |= 1 << (ordinal % 64);
    }
}

/// Which bytes of an extent were live records at one moment.
#[derive(Clone)]
pub(super) struct Liveness {
    len: usize,
    dead: DeadSet,
}

impl Liveness {
    /// The live records in `bytes`, a copy of the extent, each with its offset.
    pub fn records<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = (usize, Record<'a>)> {
        Record::all(&bytes[..self.len]).filter(|(_, record)| !self.dead.contains(record.ordinal))
    }

    /// Those that have changed in the epoch `since` or later.
    pub fn batch(&self, bytes: &[u8], since: Epoch) -> Vec<u8> {
        let mut batch = Vec::with_capacity(self.len);
        for (_, Record { entry, .. }) in self.records(bytes) {
            if entry.stamp.epoch() >= since {
                batch::push(&mut batch, entry.key, entry.value);
            }
        }
        batch
    }
}

/// An extent's bytes, detached from the store so that a file can be read without its lock.
pub(super) enum Contents {
    Copied(Vec<u8>),
    InFile(FileBlock),
}

impl Contents {
    pub fn read(self) -> Result<Vec<u8>, Error> {
        match self {
            Self::Copied(bytes) => Ok(bytes),
            Self::InFile(block) => Ok(block.read()?),
        }
    }
}

enum Body {
    Memory(Block),
    File(FileBlock),
}

pub(super) struct Extent {
    body: Body,
    dead: DeadSet,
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
    pub referenced: bool,
    pub resident_ticket: Option<Ticket>,
    pub sparse_ticket: Option<Ticket>,
}

impl Extent {
    pub fn in_memory(block: Block) -> Self {
        Self::new(Body::Memory(block), 0, 0)
    }

    /// An extent of one record that goes straight to a file.
    pub fn in_file(files: &Arc<SpillSpace>, entry: Entry<'_>) -> Result<Self, Error> {
        let mut bytes = vec![0; entry.size()];
        entry.write(&mut bytes, 0);
        let body = Body::File(files.write(&bytes)?);
        Ok(Self {
            newest_epoch: entry.stamp.epoch(),
            ..Self::new(body, bytes.len() as u32, 1)
        })
    }

    fn new(body: Body, len: u32, records: u16) -> Self {
        Self {
            body,
            dead: DeadSet::default(),
            len,
            live_bytes: len,
            frozen_len: 0,
            pins: 0,
            records,
            newest_epoch: 0,
            referenced: false,
            resident_ticket: None,
            sparse_ticket: None,
        }
    }

    /// The bytes of all records, dead ones included.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// The memory that the extent takes: none once it is in a file.
    #[inline]
    pub fn memory_bytes(&self) -> usize {
        match &self.body {
            Body::Memory(block) => block.bytes().len(),
            Body::File(_) => 0,
        }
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

    #[inline]
    pub fn record(&self, offset: usize) -> Record<'_> {
        Record::read(match &self.body {
            Body::Memory(block) => &block.bytes()[offset..],
            Body::File(block) => &block.mapped()[offset..],
        })
    }

    /// Zero for a file, whose page may not be in memory.
    #[inline]
    pub fn first_byte(&self, offset: usize) -> u8 {
        match &self.body {
            Body::Memory(block) => block.bytes()[offset],
            Body::File(_) => 0,
        }
    }

    /// Returns the new record's offset, or nothing if the extent is full or in a file.
    #[inline]
    pub fn push(&mut self, entry: Entry<'_>) -> Option<usize> {
        let (offset, size) = (self.len(), entry.size());
        let Body::Memory(block) = &mut self.body else {
            return None;
        };
        if offset >= FULL_EXTENT_BYTES || self.records == u16::MAX {
            return None;
        }
        let room = block.bytes_mut().get_mut(offset..offset + size)?;
        entry.write(room, self.records);
        self.newest_epoch = self.newest_epoch.max(entry.stamp.epoch());
        self.records += 1;
        self.len += size as u32;
        self.live_bytes += size as u32;
        Some(offset)
    }

    /// Replaces a record with one of the same size, unless it is in a file or a view holds it.
    #[inline]
    pub fn overwrite(&mut self, offset: usize, ordinal: u16, entry: Entry<'_>) -> bool {
        match &mut self.body {
            Body::Memory(block) if offset >= self.frozen_len as usize => {
                entry.write(&mut block.bytes_mut()[offset..], ordinal);
                self.newest_epoch = self.newest_epoch.max(entry.stamp.epoch());
                self.referenced = true;
                true
            }
            _ => false,
        }
    }

    #[inline]
    pub fn kill(&mut self, ordinal: u16, size: usize) {
        self.dead.insert(ordinal, self.records);
        self.live_bytes -= size as u32;
    }

    pub fn move_to_file(&mut self, files: &Arc<SpillSpace>) -> Result<(), Error> {
        if let Body::Memory(block) = &self.body {
            self.body = Body::File(files.write(&block.bytes()[..self.len()])?);
        }
        Ok(())
    }

    pub fn liveness(&self) -> Liveness {
        Liveness {
            len: self.len(),
            dead: self.dead.clone(),
        }
    }

    pub fn contents(&self) -> Contents {
        match &self.body {
            Body::Memory(block) => Contents::Copied(block.bytes()[..self.len()].to_vec()),
            Body::File(block) => Contents::InFile(block.clone()),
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
}
