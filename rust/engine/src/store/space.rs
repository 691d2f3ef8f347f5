//! What all partitions of a store share: the sources of space and the books on its use.

use std::sync::Arc;

use spillway_memory::{Pool, SpillSpace};

use super::extent::FULL_EXTENT_BYTES;
use super::queue::Queue;
use super::{Epoch, KeyHasher, PartitionId};

const MIN_EXTENT_BYTES: usize = 256;
/// Little credit can be saved up, or a backlog would be met with a burst of cleaning.
const MAX_CLEANING_CREDIT_BYTES: i64 = 64 << 10;
/// Garbage below this is never worth cleaning.
const GARBAGE_ALLOWANCE_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy)]
pub(super) struct ExtentId {
    pub partition: PartitionId,
    pub extent: usize,
}

pub(super) struct Space {
    pub pool: Arc<Pool>,
    pub files: Arc<SpillSpace>,
    pub hasher: KeyHasher,
    pub epoch: Epoch,
    /// The extents in memory. The front is the next to be considered for a move to a file.
    pub resident: Queue<ExtentId>,
    /// The extents that are under half live. The front has been decaying longest.
    pub sparse: Queue<ExtentId>,
    pub partitions: u64,
    pub index_bytes: u64,
    pub resident_bytes: u64,
    pub live_bytes: u64,
    /// Dead records in extents that still have live ones: what cleaning could reclaim.
    pub garbage_bytes: u64,
    /// The bytes of extents that writes have paid to have cleaned.
    pub cleaning_credit_bytes: i64,
}

impl Space {
    pub fn new(pool: Arc<Pool>, files: Arc<SpillSpace>) -> Self {
        Self {
            pool,
            files,
            hasher: KeyHasher::default(),
            epoch: 0,
            resident: Queue::new(),
            sparse: Queue::new(),
            partitions: 0,
            index_bytes: 0,
            resident_bytes: 0,
            live_bytes: 0,
            garbage_bytes: 0,
            cleaning_credit_bytes: 0,
        }
    }

    /// The size of a new tail for a partition of the given size. Large extents are the cheapest
    /// to find and to write, but there may be very many small partitions, and the tails of all
    /// must fit in memory together or each would go to a file nearly empty.
    pub fn tail_bytes(&self, partition_bytes: u64) -> usize {
        let free_bytes = self
            .pool
            .budget_bytes()
            .saturating_sub(self.pool.used_bytes()) as u64;
        let affordable_bytes = (self.resident_bytes + free_bytes) / (4 * self.partitions);
        // Whatever memory there is, a partition must not run out of extent numbers.
        let bytes = (partition_bytes / 4)
            .min(affordable_bytes)
            .max(partition_bytes / 4096);
        (bytes as usize).clamp(MIN_EXTENT_BYTES, FULL_EXTENT_BYTES)
    }

    /// A write pays for cleaning in proportion to the garbage that it makes, so a backlog slows
    /// the task a little for a while and never stops it. Keeping up takes two bytes for each one.
    #[inline]
    pub fn pay_for_garbage(&mut self, bytes: usize) {
        let credit_bytes = self.cleaning_credit_bytes + 3 * bytes as i64;
        self.cleaning_credit_bytes = credit_bytes.min(MAX_CLEANING_CREDIT_BYTES);
    }

    /// Waiting until garbage nearly equals live data lets extents decay, so that fewer records
    /// are copied, and still keeps the store under twice its live size.
    #[inline]
    pub fn needs_cleaning(&self) -> bool {
        self.garbage_bytes > self.live_bytes - self.live_bytes / 8 + GARBAGE_ALLOWANCE_BYTES
    }
}
