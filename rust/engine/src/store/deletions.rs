//! The log of deleted keys, which an incremental checkpoint cannot learn from live entries.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use spillway_memory::{FileBlock, SpillSpace};

use super::{Epoch, PartitionId, batch};

/// How much is gathered in memory before it goes to a file.
const RUN_BYTES: usize = 1 << 20;
const READ_BYTES: usize = 256 << 10;

/// It is only an aid: when it cannot be kept it is dropped, and the next checkpoint is a full one.
pub(super) struct DeletionLog {
    files: Arc<SpillSpace>,
    /// It has all deletions of this epoch and later ones, and takes none before.
    complete_from: Epoch,
    open: HashMap<PartitionId, Vec<u8>, foldhash::fast::RandomState>,
    open_bytes: usize,
    /// Each is a batch with one record for each partition, whose value is a batch of keys.
    runs: Vec<(Epoch, FileBlock)>,
    run_bytes: usize,
}

impl DeletionLog {
    /// A log that is off until [`Self::restart`].
    pub fn new(files: Arc<SpillSpace>) -> Self {
        Self {
            files,
            complete_from: Epoch::MAX,
            open: HashMap::default(),
            open_bytes: 0,
            runs: Vec::new(),
            run_bytes: 0,
        }
    }

    pub fn complete_from(&self) -> Epoch {
        self.complete_from
    }

    pub fn bytes(&self) -> u64 {
        (self.open_bytes + self.run_bytes) as u64
    }

    /// Forgets everything, and takes the deletions of `epoch` and later ones.
    pub fn restart(&mut self, epoch: Epoch) {
        *self = Self::new(Arc::clone(&self.files));
        self.complete_from = epoch;
    }

    #[inline]
    pub fn add(&mut self, id: PartitionId, key: &[u8], now: Epoch) {
        if now >= self.complete_from {
            batch::push(self.open.entry(id).or_default(), key, &[]);
            self.open_bytes += key.len() + 2;
            if self.open_bytes > RUN_BYTES {
                self.seal(now);
            }
        }
    }

    /// Moves what has been gathered to a file. No epoch may end without this.
    pub fn seal(&mut self, now: Epoch) {
        if self.open.is_empty() {
            return;
        }
        let mut run = Vec::with_capacity(std::mem::take(&mut self.open_bytes) + 4096);
        for (id, keys) in std::mem::take(&mut self.open) {
            batch::push(&mut run, &id.to_bits().to_le_bytes(), &keys);
        }
        match self.files.write(&run) {
            Ok(block) => {
                self.run_bytes += run.len();
                self.runs.push((now, block));
            }
            Err(error) => {
                log::warn!("The next checkpoint will be a full one: {error}");
                self.restart(now + 1);
            }
        }
    }

    pub fn forget_before(&mut self, epoch: Epoch) {
        self.complete_from = self.complete_from.max(epoch);
        self.runs.retain(|(written_in, _)| *written_in >= epoch);
        self.run_bytes = self.runs.iter().map(|(_, run)| run.mapped().len()).sum();
    }

    /// The sealed deletions of `epoch` and later ones.
    pub fn since(&self, epoch: Epoch) -> Deletions {
        assert!(epoch >= self.complete_from, "the log lacks deletions");
        let runs = self
            .runs
            .iter()
            .filter(|(written_in, _)| *written_in >= epoch);
        Deletions {
            runs: runs.map(|(_, run)| run.clone()).collect(),
            pieces: HashMap::new(),
        }
    }
}

/// A part of the log, for one reader.
#[derive(Default)]
pub(super) struct Deletions {
    /// Those that the reader has not yet sorted into pieces.
    runs: Vec<FileBlock>,
    pieces: HashMap<PartitionId, Vec<(FileBlock, Range<usize>)>>,
}

impl Deletions {
    /// More of the partition's deleted keys as a batch, or nothing at their end.
    pub fn next_batch(&mut self, id: PartitionId) -> Option<Vec<u8>> {
        for run in self.runs.drain(..) {
            let bytes = run.mapped();
            for (partition, keys) in batch::records(bytes) {
                let bits = u32::from_le_bytes(partition.try_into().expect("a partition"));
                let start = keys.as_ptr().addr() - bytes.as_ptr().addr();
                let pieces = self.pieces.entry(PartitionId::from_bits(bits)).or_default();
                pieces.push((run.clone(), start..start + keys.len()));
            }
        }
        let pieces = self.pieces.get_mut(&id)?;
        let mut keys = Vec::new();
        while keys.len() < READ_BYTES
            && let Some((run, range)) = pieces.pop()
        {
            keys.extend_from_slice(&run.mapped()[range]);
        }
        (!keys.is_empty()).then_some(keys)
    }
}
