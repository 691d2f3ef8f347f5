//! What all partitions of a store share: the sources of space and the accounts of its use.

use std::sync::Arc;

use slab::Slab;
use spillway_memory::{Pool, ReadRoute, Share, SpillSpace};

use super::compression::Codecs;
use super::extent::FULL_EXTENT_BYTES;
use super::index::Footprint;
use super::queue::Queue;
use super::{Epoch, KeyHasher, PartitionId, SlotMemory};

const MIN_BUFFER_BYTES: usize = 128;
/// Little credit can be saved up, or a backlog would be met with a burst of cleaning.
const MAX_CLEANING_CREDIT_BYTES: i64 = 64 << 10;

#[derive(Clone, Copy)]
pub(super) struct ExtentId {
    pub partition: PartitionId,
    extent: u32,
}

impl ExtentId {
    pub fn new(partition: PartitionId, extent: usize) -> Self {
        let extent = extent as u32;
        Self { partition, extent }
    }

    pub fn extent(self) -> usize {
        self.extent as usize
    }
}

pub(super) struct Space {
    pub memory: Arc<SlotMemory>,
    pub pool: Arc<Pool>,
    pub files: Arc<SpillSpace>,
    pub hasher: KeyHasher,
    pub epoch: Epoch,
    /// The extents that have a buffer. The front is the next to be considered for a move to a file.
    pub buffered: Queue<ExtentId>,
    /// The extents that have been under half live. The front has been decaying longest.
    pub sparse: Queue<ExtentId>,
    /// The full extents whose values wait to be compressed, oldest first.
    pub uncompressed: Queue<ExtentId>,
    /// Whether anything does chores.
    pub has_helper: bool,
    pub partitions: u64,
    pub index: Footprint,
    /// The buffers of extents.
    pub resident: Share,
    /// What partitions take of the Rust heap, which counts against the pool's budget.
    pub bookkeeping: Share,
    pub loadable_extents: usize,
    pub route: ReadRoute,
    /// The record that was last read with `pread`.
    pub scratch: Vec<u8>,
    pub codecs: Codecs,
    /// The value that was last decompressed, and the one that was last compressed.
    pub plain: Vec<u8>,
    pub compressed: Vec<u8>,
    /// The live records as they are stored. All other sizes of records are plain ones.
    pub live_bytes: u64,
    /// Dead records in extents that still have live ones: what cleaning could reclaim.
    pub garbage_bytes: u64,
    /// The bytes of extents that writes have paid to have cleaned.
    pub cleaning_credit_bytes: i64,
    extents_made: u32,
}

impl Space {
    pub fn new(memory: &Arc<SlotMemory>, files: Arc<SpillSpace>, hasher: KeyHasher) -> Self {
        Self {
            memory: Arc::clone(memory),
            pool: Arc::clone(memory.pool()),
            files,
            hasher,
            epoch: 0,
            buffered: Queue::new(),
            sparse: Queue::new(),
            uncompressed: Queue::new(),
            has_helper: false,
            partitions: 0,
            index: Footprint::default(),
            resident: memory.record_share(),
            bookkeeping: memory.pool().charge(),
            loadable_extents: 0,
            route: ReadRoute::default(),
            scratch: Vec::new(),
            codecs: Codecs::new(memory),
            plain: Vec::new(),
            compressed: Vec::new(),
            live_bytes: 0,
            garbage_bytes: 0,
            cleaning_credit_bytes: 0,
            extents_made: 0,
        }
    }

    /// A number for the checksums of a new extent.
    pub fn new_salt(&mut self) -> u32 {
        self.extents_made = self.extents_made.wrapping_add(1);
        self.hasher.hash(&self.extents_made.to_le_bytes()) as u32
    }

    /// The memory that its records have, or could take.
    #[inline]
    pub fn room_bytes(&self) -> usize {
        let free_bytes = (self.pool.budget_bytes()).saturating_sub(self.pool.used_bytes());
        self.resident.bytes() + free_bytes
    }

    /// The size at which a buffer starts, in a partition of the given size. Large ones are the
    /// cheapest to fill and to write, but there may be very many small partitions, and the buffers
    /// of all should fit in memory together or each would go to a file nearly empty.
    pub fn buffer_bytes(&self, partition_bytes: u64) -> usize {
        let affordable_bytes = self.room_bytes() as u64 / (4 * self.partitions);
        let bytes = (partition_bytes / 4).min(affordable_bytes);
        (bytes as usize).clamp(MIN_BUFFER_BYTES, FULL_EXTENT_BYTES)
    }

    /// A write pays for cleaning in proportion to the garbage that it makes, so a backlog slows
    /// the task a little for a while and never stops it. Keeping up takes two bytes for each one.
    #[inline]
    pub fn pay_for_garbage(&mut self, bytes: usize) {
        let credit_bytes = self.cleaning_credit_bytes + 3 * bytes as i64;
        self.cleaning_credit_bytes = credit_bytes.min(MAX_CLEANING_CREDIT_BYTES);
    }
}

/// About what `malloc` takes for an allocation of this size.
pub(super) fn heap_bytes(len: usize) -> usize {
    match len {
        0 => 0,
        _ => (len + 8).next_multiple_of(16).max(32),
    }
}

/// Makes room for one more. A slab's own growth starts at four and doubles, which is too much
/// when there may be one for each of 32,768 key groups.
pub(super) fn reserve_one<T>(slab: &mut Slab<T>) {
    if slab.len() == slab.capacity() {
        slab.reserve_exact(slab.len() / 4 + 1);
    }
}
