//! A task slot's managed memory, and how its stores share it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use spillway_memory::Pool;

use super::Error;
use super::table::Table;

/// A write allocates first and makes room afterwards. This much is kept free for it.
const MAX_HEADROOM_BYTES: usize = 1 << 20;
/// A store keeps this much for its tails even when indexes have taken the whole budget. With
/// less, every few records would cost a write to a file and an extent of their own.
const MIN_RESIDENT_BYTES: u64 = 8 << 20;

/// The memory that all stores of one task slot draw from.
///
/// Indexes have first claim. When memory runs short, the store with the most extents in memory
/// moves one to a file, whichever store it was that allocated.
pub struct SlotMemory {
    pool: Arc<Pool>,
    full_at_bytes: usize,
    min_resident_bytes: u64,
    tenants: Mutex<Vec<Weak<Mutex<Table>>>>,
    overdraft_reported: AtomicBool,
}

impl SlotMemory {
    /// Takes no memory until a store needs it.
    pub fn new(budget_bytes: usize) -> Arc<Self> {
        Arc::new(Self {
            pool: Pool::new(budget_bytes),
            full_at_bytes: budget_bytes - MAX_HEADROOM_BYTES.min(budget_bytes / 8),
            min_resident_bytes: MIN_RESIDENT_BYTES.min(budget_bytes as u64 / 16),
            tenants: Mutex::default(),
            overdraft_reported: AtomicBool::new(false),
        })
    }

    /// What all stores use together.
    pub fn used_bytes(&self) -> usize {
        self.pool.used_bytes()
    }

    pub(super) fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    pub(super) fn add_tenant(&self, table: &Arc<Mutex<Table>>) {
        let mut tenants = self.tenants.lock();
        tenants.retain(|tenant| tenant.strong_count() > 0);
        tenants.push(Arc::downgrade(table));
    }

    /// Moves extents to files until the pool is inside its budget. The caller has locked `own`.
    #[inline]
    pub(super) fn make_room(&self, own: &mut Table) -> Result<(), Error> {
        while self.pool.used_bytes() > self.full_at_bytes && self.move_one_extent(own)? {}
        Ok(())
    }

    #[cold]
    fn move_one_extent(&self, own: &mut Table) -> Result<bool, Error> {
        let tenants: Vec<_> = self
            .tenants
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        // Waiting for a lock could deadlock, so busy stores are passed over, and `own` with them.
        let idle = tenants.iter().filter_map(|tenant| tenant.try_lock());
        let mut largest = idle.max_by_key(|table| table.resident_bytes());
        let floor = own.resident_bytes().max(self.min_resident_bytes);
        match &mut largest {
            Some(other) if other.resident_bytes() > floor => {
                other.guarded(Table::move_coldest_to_file)?;
            }
            _ if own.resident_bytes() > self.min_resident_bytes => own.move_coldest_to_file()?,
            _ => {
                self.report_overdraft();
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn report_overdraft(&self) {
        let budget_bytes = self.pool.budget_bytes();
        if self.pool.used_bytes() > budget_bytes + budget_bytes / 16
            && !self.overdraft_reported.swap(true, Ordering::Relaxed)
        {
            log::warn!(
                "The index of spilled keys has outgrown this slot's {} MiB of managed memory and \
                 now takes native memory beyond it, which a container limit may punish. Raise \
                 taskmanager.memory.managed.size: the index needs up to 19 bytes a key.",
                budget_bytes >> 20
            );
        }
    }
}
