//! Reads the log partition by partition.

use std::collections::HashMap;
use std::ops::Range;

use spillway_memory::Share;

use super::PARTITION_HEAP_BYTES;
use super::run::Run;
use crate::store::{Epoch, Error, PartitionId, batch};

const READ_BYTES: usize = 256 << 10;

/// One partition's keys in one run.
struct Piece {
    run: u32,
    range: Range<u32>,
}

/// A part of the log, for one reader.
pub struct Deletions {
    runs: Vec<(Epoch, Run)>,
    /// How many of them have been sorted into pieces.
    listed_runs: usize,
    pieces: HashMap<PartitionId, Vec<Piece>>,
    bookkeeping: Share,
}

impl Deletions {
    pub(super) fn new(runs: Vec<(Epoch, Run)>, bookkeeping: Share) -> Self {
        Self {
            runs,
            listed_runs: 0,
            pieces: HashMap::new(),
            bookkeeping,
        }
    }

    /// Leaves out the epochs before this one. Nothing may have been read.
    pub fn narrow(&mut self, since: Epoch) {
        self.runs.retain(|(sealed_in, _)| *sealed_in >= since);
    }

    /// More of the partition's deleted keys as a batch, or nothing at their end.
    pub fn next_batch(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        while self.listed_runs < self.runs.len() {
            self.list_next_run()?;
        }
        let mut keys = Vec::new();
        while keys.len() < READ_BYTES
            && let Some(Piece { run, range }) = self.pieces.get_mut(&id).and_then(Vec::pop)
        {
            keys.extend(
                self.runs[run as usize]
                    .1
                    .read(range.start as usize..range.end as usize)?,
            );
        }
        Ok((!keys.is_empty()).then_some(keys))
    }

    fn list_next_run(&mut self) -> Result<(), Error> {
        let run = &self.runs[self.listed_runs].1;
        let bytes = run.read(0..run.len())?;
        for (partition, keys) in batch::records(&bytes) {
            let bits = u32::from_le_bytes(partition.try_into().expect("a partition"));
            let start = (keys.as_ptr().addr() - bytes.as_ptr().addr()) as u32;
            let pieces = self.pieces.entry(PartitionId::from_bits(bits));
            let pieces = pieces.or_insert_with(|| {
                self.bookkeeping.add(PARTITION_HEAP_BYTES);
                Vec::new()
            });
            let capacity = pieces.capacity();
            pieces.push(Piece {
                run: self.listed_runs as u32,
                range: start..start + keys.len() as u32,
            });
            self.bookkeeping
                .add((pieces.capacity() - capacity) * size_of::<Piece>());
        }
        self.listed_runs += 1;
        Ok(())
    }
}
