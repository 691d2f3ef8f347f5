//! A sealed part of the log.

use std::ops::Range;
use std::sync::Arc;

use spillway_memory::{Block, Pool, SealedBlock, SpillSpace};

use crate::store::Error;

/// A batch with one record for each partition, whose value is a batch of keys.
#[derive(Clone)]
pub enum Run {
    Memory(Arc<Block>, usize),
    File(SealedBlock<4096>),
}

impl Run {
    pub fn in_memory(bytes: &[u8], pool: &Arc<Pool>) -> Result<Self, Error> {
        let mut block = pool.allocate(bytes.len())?;
        block.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
        Ok(Self::Memory(Arc::new(block), bytes.len()))
    }

    pub fn in_file(bytes: &[u8], files: &Arc<SpillSpace>) -> Result<Self, Error> {
        Ok(Self::File(SealedBlock::write(files, bytes)?))
    }

    /// About what it takes of the Rust heap, besides itself.
    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::Memory(..) => 2 * size_of::<Block>(),
            Self::File(block) => block.heap_bytes(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Memory(_, len) => *len,
            Self::File(block) => block.len(),
        }
    }

    pub fn memory_bytes(&self) -> usize {
        match self {
            Self::Memory(block, _) => block.bytes().len(),
            Self::File(_) => 0,
        }
    }

    pub fn read(&self, range: Range<usize>) -> Result<Vec<u8>, Error> {
        match self {
            Self::Memory(block, _) => Ok(block.bytes()[range].to_vec()),
            Self::File(block) => Ok(block.read_range(range)?),
        }
    }
}
