//! A task slot's managed memory, and how its stores share it.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use spillway_memory::{Pool, Share, Total, contain};

use super::Error;
use super::background::Lead;
use super::index::MAX_SEGMENT_BYTES;
use super::table::Table;

/// A write allocates first and makes room afterwards. This much is kept free for it.
const MAX_HEADROOM_BYTES: usize = 1 << 20;
/// Records keep this much, or a sixteenth of the budget, however large the indexes are. With less,
/// every few records cost a write to a file, which is done only if it keeps the pool in its budget.
const MIN_RECORD_BYTES: usize = 8 << 20;
/// An index keeps this fraction of its size in files for its overlays, even beyond the budget. So
/// no merge writes more than this many times the memory that it frees.
const MIN_OVERLAY_DIVISOR: usize = 128;
/// The background keeps once or twice this much free, or a sixteenth of the budget. With less than a
/// few extents, the task would reach the limit first.
const MAX_LEAD_BYTES: usize = 2 << 20;

/// The memory that all stores of one task slot draw from: for indexes, for records, and for the
/// metadata of both.
///
/// Indexes have first claim. When memory runs short, the store with the most records in memory
/// moves some to a file, whichever store it was that allocated. Once records are down to their
/// minimum, the same happens to indexes.
pub struct SlotMemory {
    pool: Arc<Pool>,
    /// The memory that moving records to files could free.
    records: Total,
    full_at_bytes: usize,
    /// Things return from files only up to here. The gap to `full_at_bytes` keeps them from going
    /// back and forth.
    spare_below_bytes: usize,
    min_record_bytes: usize,
    tenants: Mutex<Vec<Weak<Mutex<Table>>>>,
    overflow_reported: AtomicBool,
    overdraft_reported: AtomicBool,
}

impl SlotMemory {
    /// Takes no memory until a store needs it.
    pub fn new(budget_bytes: usize) -> Arc<Self> {
        let full_at_bytes = budget_bytes - MAX_HEADROOM_BYTES.min(budget_bytes / 8);
        let min_record_bytes = MIN_RECORD_BYTES.min(budget_bytes / 16);
        Arc::new(Self {
            pool: Pool::new(budget_bytes),
            records: Total::default(),
            full_at_bytes,
            spare_below_bytes: (full_at_bytes - min_record_bytes) / 4 * 3,
            min_record_bytes,
            tenants: Mutex::default(),
            overflow_reported: AtomicBool::new(false),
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

    pub(super) fn record_share(&self) -> Share {
        self.records.share()
    }

    pub(super) fn add_tenant(&self, table: &Arc<Mutex<Table>>) {
        let mut tenants = self.tenants.lock();
        tenants.retain(|tenant| tenant.strong_count() > 0);
        tenants.push(Arc::downgrade(table));
    }

    /// Whether there is room to spare even with this much more.
    pub(super) fn has_room_for(&self, bytes: usize) -> bool {
        self.used_bytes() + bytes <= self.spare_below_bytes
    }

    /// Whether a restored extent fits, and leaves an eighth for the indexes that have yet to grow.
    pub(super) fn has_room_for_restored(&self, bytes: usize) -> bool {
        self.used_bytes() + bytes.next_power_of_two() <= self.full_at_bytes / 8 * 7
    }

    pub(super) fn is_half_used(&self) -> bool {
        self.used_bytes() >= self.full_at_bytes / 2
    }

    /// Whether there is room to spare for a segment of an index, to which records would give way.
    pub(super) fn has_room_for_segment(&self) -> bool {
        self.used_bytes() + MAX_SEGMENT_BYTES <= self.spare_below_bytes + self.records.bytes()
    }

    /// Whether memory is nearly full, and the table has a fair part of the records that could leave it.
    #[inline]
    pub(super) fn wants_write(&self, table: &Table, lead: Lead) -> bool {
        let lead_bytes = MAX_LEAD_BYTES.min(self.full_at_bytes / 16);
        let free_bytes = if lead == Lead::Long { 2 } else { 1 } * lead_bytes;
        self.used_bytes() + free_bytes > self.full_at_bytes
            && self.records.bytes() > self.min_record_bytes
            && table.buffer_bytes() * self.tenants.lock().len() >= self.records.bytes() / 8 * 7
    }

    /// Moves things to files until the pool is inside its budget. The caller has locked `own`.
    #[inline]
    pub(super) fn make_room(&self, own: &mut Table) -> Result<(), Error> {
        while self.used_bytes() > self.full_at_bytes && self.free_some(own)? {}
        Ok(())
    }

    #[cold]
    fn free_some(&self, own: &mut Table) -> Result<bool, Error> {
        let tenants: Vec<_> = (self.tenants.lock().iter())
            .filter_map(Weak::upgrade)
            .collect();

        let budget_bytes = self.pool.budget_bytes();

        if self.records.bytes() > self.min_record_bytes {
            let floor = self.min_record_bytes / tenants.len();
            let records = |table: &Table| Some(table.record_bytes()).filter(|&it| it > floor);
            if take_from_largest(own, &tenants, records, Table::move_records_to_file)? {
                return Ok(true);
            }
            // A busy store has the records. The headroom can wait for it.
            if self.used_bytes() <= budget_bytes {
                return Ok(false);
            }
        }

        let index = |table: &Table| {
            let index = table.index_footprint();
            let floor =
                (budget_bytes / 8 / tenants.len()).max(index.filed_bytes / MIN_OVERLAY_DIVISOR);
            Some(index.movable_bytes).filter(|&it| it > floor)
        };
        if take_from_largest(own, &tenants, index, Table::move_segment_to_file)? {
            self.report_overflow();
            return Ok(true);
        }

        let excess_bytes = self.used_bytes().saturating_sub(budget_bytes);
        if excess_bytes > self.records.bytes() {
            if tenants.iter().filter(|it| it.is_locked()).count() == 1 {
                self.report_overdraft();
            }
            return Ok(false);
        }
        let records = |table: &Table| Some(table.record_bytes()).filter(|&it| it > 0);
        Ok(excess_bytes > 0
            && take_from_largest(own, &tenants, records, Table::move_records_to_file)?)
    }

    fn report_overflow(&self) {
        if !self.overflow_reported.swap(true, Ordering::Relaxed) {
            log::warn!(
                "The index of spilled keys has outgrown this slot's {} MiB of managed memory and \
                 overflows to spill files, which slows the job. Raise \
                 taskmanager.memory.managed.size: the index needs up to 19 bytes a key.",
                self.pool.budget_bytes() >> 20
            );
        }
    }

    fn report_overdraft(&self) {
        if !self.overdraft_reported.swap(true, Ordering::Relaxed) {
            log::warn!(
                "The metadata of spilled state cannot move to files and has outgrown this slot's {} \
                 MiB of managed memory. They now take native memory beyond it, which a container \
                 limit may punish. Raise taskmanager.memory.managed.size, or use fewer key groups.",
                self.pool.budget_bytes() >> 20
            );
        }
    }
}

/// Lets the store that has the most to `offer` do `free`. False if none could.
///
/// A neighbour's error or panic is not the caller's: the next store is asked instead, and the
/// neighbour meets the fault in its own next write.
fn take_from_largest(
    own: &mut Table,
    tenants: &[Arc<Mutex<Table>>],
    offer: impl Fn(&Table) -> Option<usize>,
    free: fn(&mut Table) -> Result<(), Error>,
) -> Result<bool, Error> {
    let own_offer = offer(own);
    // Waiting for a lock could deadlock, so busy stores are passed over, and `own` with them. Only
    // the store that gives is locked while the disk works.
    let offers = tenants
        .iter()
        .filter_map(|it| Some((offer(&*it.try_lock()?), it)));
    let mut larger: Vec<_> = offers.filter(|(bytes, _)| *bytes > own_offer).collect();
    larger.sort_by_key(|(bytes, _)| Reverse(*bytes));
    for (_, tenant) in larger {
        if let Some(mut table) = tenant.try_lock()
            && offer(&table).is_some()
            && let Some(Ok(())) = contain("moving state to a file", || table.guarded(free))
        {
            return Ok(true);
        }
    }
    own_offer.map_or(Ok(false), |_| free(own).map(|()| true))
}
