//! Tells which hot entries still have the bytes that the last checkpoint has of them.
//!
//! A mutable value counts as changed once the job has read it. So each incremental checkpoint notes
//! a 128-bit digest of those that it meets, with the barrier since which they have had it. That
//! holds as long as checkpoints take turns in the order of their barriers, and each completed one
//! has reported every other record and deletion of such a state. Otherwise the digests are dropped,
//! which costs only a larger upload.

use std::sync::Arc;

use parking_lot::Mutex;
use spillway_memory::digest;

use crate::store::{Epoch, Error, PartitionId, Store};

/// One backend's digests. They are kept in a store of their own, and so can spill.
#[derive(Clone)]
pub struct Digests {
    shared: Arc<Mutex<Shared>>,
    seed: u64,
}

#[derive(Default)]
struct Shared {
    table: Option<Store>,
    /// The latest checkpoint that has asked for its turn, and whether that is still going on.
    barrier: Epoch,
    is_lent: bool,
}

impl Digests {
    /// The seed must be a secret.
    pub fn new(seed: u64) -> Self {
        let shared = Arc::default();
        Self { shared, seed }
    }

    /// What they take of managed memory.
    pub fn memory_bytes(&self) -> u64 {
        let table = self.shared.lock().table.clone();
        let stats = table.and_then(|table| table.stats().ok());
        stats.map_or(0, |stats| stats.memory_bytes)
    }

    /// Begins the turn of the checkpoint at a barrier. It builds on the one at `since`, or on none.
    pub(super) fn lend(&self, store: &Store, since: Epoch, barrier: Epoch) -> Option<Turn> {
        let mut shared = self.shared.lock();
        if barrier < shared.barrier || shared.is_lent || since == 0 {
            shared.table = None;
        }
        (barrier > shared.barrier).then(|| {
            (shared.barrier, shared.is_lent) = (barrier, true);
            Turn {
                table: shared.table.get_or_insert_with(|| store.scratch()).clone(),
                owner: self.clone(),
                since,
                barrier,
            }
        })
    }
}

/// One checkpoint's use of the digests. After an error it must be [abandoned](Self::abandon).
pub(super) struct Turn {
    owner: Digests,
    table: Store,
    since: Epoch,
    barrier: Epoch,
}

impl Turn {
    /// Notes a hot entry, and tells whether the checkpoint before has the same.
    pub fn is_unchanged(&self, id: PartitionId, key: &[u8], value: &[u8]) -> Result<bool, Error> {
        let (name, seed) = (self.name_of(key), self.owner.seed);
        let digest = (digest(seed, key) ^ digest(!seed, value)).to_le_bytes();
        let noted = self.table.get(id, &name, |found| {
            let barrier = found.value.strip_prefix(&digest)?;
            barrier.try_into().ok().map(Epoch::from_le_bytes)
        })?;
        if let Some(barrier) = noted.flatten() {
            return Ok(barrier <= self.since);
        }
        let note = [&digest[..], &self.barrier.to_le_bytes()].concat();
        self.table.put(id, &name, &note, None).map(|()| false)
    }

    /// Notes keys that have been deleted, or have left the heap.
    pub fn forget<'a>(
        &self,
        id: PartitionId,
        mut keys: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        if self.table.partition_bytes(id, 1)? == 0 {
            return Ok(());
        }
        keys.try_for_each(|key| self.table.remove(id, &self.name_of(key)).map(drop))
    }

    pub fn abandon(self) {
        self.owner.shared.lock().table = None;
    }

    /// Two keys with one name only keep each other from being found unchanged.
    fn name_of(&self, key: &[u8]) -> [u8; 8] {
        (digest(self.owner.seed, key) as u64).to_le_bytes()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut shared = self.owner.shared.lock();
        shared.is_lent &= shared.barrier != self.barrier;
    }
}
