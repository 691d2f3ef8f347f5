//! The key-group table: a store's partitions by state and key group, and what each one holds.

use std::collections::HashMap;
use std::sync::Arc;

use super::deletions::DeletionLog;
use super::extent::{Contents, Liveness};
use super::partition::Partition;
use super::row::StateRow;
use super::sorted::SetCounts;
use super::space::{ExtentId, Space};
use super::{Epoch, Error, Found, PartitionId, Size, Stamp, Stats};

/// The extents that a view holds, by partition.
pub(super) type Frozen = HashMap<PartitionId, Vec<(usize, Liveness)>>;

pub(super) struct Table {
    states: Vec<StateRow>,
    space: Space,
    deletions: DeletionLog,
    memory_reads: u64,
    file_reads: u64,
    /// Set while a call runs, so that it stays set if the call panics.
    in_doubt: bool,
}

impl Table {
    pub fn new(space: Space) -> Self {
        Self {
            states: Vec::new(),
            deletions: DeletionLog::new(Arc::clone(&space.files)),
            space,
            memory_reads: 0,
            file_reads: 0,
            in_doubt: false,
        }
    }

    /// Runs `work`, unless earlier work panicked and may have left the table half-changed.
    #[inline]
    pub fn guarded<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if std::mem::replace(&mut self.in_doubt, true) {
            return Err(Error::Poisoned);
        }
        let result = work(self);
        self.in_doubt = false;
        result
    }

    /// Refuses all further work.
    pub fn poison(&mut self) {
        self.in_doubt = true;
    }

    #[inline]
    pub fn get(&mut self, id: PartitionId, key: &[u8]) -> Option<Found<'_>> {
        let (found, in_memory) = partition(&mut self.states, id)?.get(&self.space, key)?;
        self.memory_reads += u64::from(in_memory);
        self.file_reads += u64::from(!in_memory);
        Some(found)
    }

    #[inline]
    pub fn put(
        &mut self,
        id: PartitionId,
        key: &[u8],
        value: &[u8],
        stamp: Option<Stamp>,
    ) -> Result<(), Error> {
        self.change(id, |partition, space| {
            partition.put(space, key, value, stamp)
        })
    }

    pub fn warm<'a>(&mut self, id: PartitionId, keys: impl Iterator<Item = &'a [u8]>) {
        if let Some(partition) = partition(&mut self.states, id).filter(|it| it.size().entries > 0)
        {
            partition.warm(&self.space, keys);
        }
    }

    /// Removes a record that lives on elsewhere, and returns its stamp.
    #[inline]
    pub fn take(&mut self, id: PartitionId, key: &[u8]) -> Option<Stamp> {
        self.change(id, |partition, space| partition.remove(space, key))
    }

    #[inline]
    pub fn remove(&mut self, id: PartitionId, key: &[u8]) {
        if let Some(stamp) = self.take(id, key) {
            self.log_deletion(id, key, stamp);
        }
    }

    #[inline]
    pub fn log_deletion(&mut self, id: PartitionId, key: &[u8], stamp: Stamp) {
        if stamp != Stamp::born(self.epoch()) {
            self.deletions.add(id, key, self.space.epoch);
        }
    }

    pub fn deletions(&mut self) -> &mut DeletionLog {
        &mut self.deletions
    }

    #[inline]
    pub fn epoch(&self) -> Epoch {
        self.space.epoch
    }

    pub fn raise_epoch(&mut self) -> Epoch {
        self.deletions.seal(self.space.epoch);
        self.space.epoch += 1;
        self.space.epoch
    }

    pub fn peek(
        &mut self,
        id: PartitionId,
        from_extent: usize,
    ) -> Result<Option<(usize, Vec<u8>)>, Error> {
        partition(&mut self.states, id).map_or(Ok(None), |partition| partition.peek(from_extent))
    }

    #[inline]
    pub fn entries(&mut self, id: PartitionId) -> u64 {
        partition(&mut self.states, id).map_or(0, |partition| partition.size().entries)
    }

    pub fn state_entries(&mut self, state: u16) -> u64 {
        self.row(state).entries()
    }

    pub fn mark_derived(&mut self, state: u16) {
        self.row(state).derived = true;
    }

    /// Makes the state one of sorted sets, if it is not that yet.
    pub fn set_counts(&mut self, state: u16) -> &mut SetCounts {
        self.row(state).set.get_or_insert_default()
    }

    pub fn is_sorted_set(&mut self, state: u16) -> bool {
        self.row(state).set.is_some()
    }

    /// As [`Self::clean`], if writes have paid for it.
    #[inline]
    pub fn clean_on_credit(&mut self) -> Result<bool, Error> {
        Ok(self.space.cleaning_credit_bytes > 0 && self.clean()?)
    }

    /// Cleans the extent that has been sparse longest, if there is enough garbage.
    #[inline]
    pub fn clean(&mut self) -> Result<bool, Error> {
        if !self.space.needs_cleaning() {
            return Ok(false);
        }
        let Some(id) = self.space.sparse.front() else {
            return Ok(false);
        };
        let mut cleaned = false;
        self.change(id.partition, |partition, space| {
            let extent = partition.extent(id.extent);
            if extent.is_pinned() {
                // Cleaning would free nothing before the view has read it.
                space.sparse.send_to_back(&mut extent.sparse_ticket, id);
                return Ok(());
            }
            cleaned = true;
            space.cleaning_credit_bytes =
                (space.cleaning_credit_bytes - extent.len() as i64).max(-(extent.len() as i64));
            partition.clean(space, id.extent)
        })?;
        Ok(cleaned)
    }

    /// The memory that moving extents to files could free.
    pub fn resident_bytes(&self) -> u64 {
        self.space.resident_bytes
    }

    /// Moves the coldest extent in memory to a file, giving those in use a second chance.
    pub fn move_coldest_to_file(&mut self) -> Result<(), Error> {
        // After this many, all are as warm as each other, and the search is not worth its time.
        let mut chances = self.space.resident.len().min(1024);
        while let Some(id) = self.space.resident.front() {
            let partition = partition(&mut self.states, id.partition).expect("it has an extent");
            let extent = partition.extent(id.extent);
            if !std::mem::take(&mut extent.referenced) || chances == 0 {
                return partition.move_to_file(&mut self.space, id.extent);
            }
            self.space
                .resident
                .send_to_back(&mut extent.resident_ticket, id);
            chances -= 1;
        }
        Ok(())
    }

    pub fn freeze(&mut self, states: &[u16], since: Epoch) -> Frozen {
        let mut frozen = Frozen::new();
        for &state in states {
            for (group, partition) in self.row(state).partitions.iter_mut().enumerate() {
                let group = group as u16;
                if let Some(partition) = partition {
                    let id = PartitionId { state, group };
                    frozen.entry(id).or_insert_with(|| partition.pin(since));
                }
            }
        }
        frozen
    }

    /// The bytes of an extent that the caller has pinned.
    pub fn contents(&mut self, id: ExtentId) -> Contents {
        let partition = partition(&mut self.states, id.partition).expect("it has an extent");
        partition.extent(id.extent).contents()
    }

    pub fn unpin(&mut self, id: ExtentId) {
        self.change(id.partition, |partition, space| {
            partition.unpin(space, id.extent)
        });
    }

    pub fn mark_loadable(&mut self, state: u16) -> Vec<u16> {
        let row = self.row(state);
        row.loadable = true;
        row.filled().map(|(group, _)| group).collect()
    }

    pub fn loadable_partitions(&self) -> impl Iterator<Item = (PartitionId, Size)> {
        let rows = (0..=u16::MAX)
            .zip(&self.states)
            .filter(|(_, row)| row.loadable);
        rows.flat_map(|(state, row)| {
            row.filled()
                .map(move |(group, size)| (PartitionId { state, group }, size))
        })
    }

    pub fn stats(&self) -> Stats {
        let sum = |counts: fn(&StateRow) -> bool| {
            let rows = self.states.iter().filter(|row| counts(row));
            rows.fold(Size::default(), |sum, row| Size {
                entries: sum.entries + row.entries(),
                bytes: sum.bytes + row.size.bytes,
            })
        };
        Stats {
            live: sum(|_| true),
            loadable: sum(|row| row.loadable),
            snapshot_bytes: self.states.iter().map(StateRow::snapshot_bytes).sum(),
            memory_bytes: self.space.index_bytes + self.space.resident_bytes,
            file_bytes: self.space.files.used_bytes(),
            memory_reads: self.memory_reads,
            file_reads: self.file_reads,
        }
    }

    fn row(&mut self, state: u16) -> &mut StateRow {
        grown_to(&mut self.states, state)
    }

    /// Runs `work` on a partition, and books what it changed.
    #[inline]
    fn change<T>(
        &mut self,
        id: PartitionId,
        work: impl FnOnce(&mut Partition, &mut Space) -> T,
    ) -> T {
        let row = grown_to(&mut self.states, id.state);
        let place = grown_to(&mut row.partitions, id.group);
        let partition = place.get_or_insert_with(|| {
            self.space.partitions += 1;
            Box::new(Partition::new(id))
        });
        let (before, index_before) = (partition.size(), partition.index_bytes());
        let result = work(partition, &mut self.space);
        let after = partition.size();
        row.size.entries = row.size.entries + after.entries - before.entries;
        row.size.bytes = row.size.bytes + after.bytes - before.bytes;
        self.space.index_bytes -= index_before;
        if partition.is_vacant() {
            *place = None;
            self.space.partitions -= 1;
        } else {
            self.space.index_bytes += partition.index_bytes();
        }
        result
    }
}

#[inline]
fn partition(states: &mut [StateRow], id: PartitionId) -> Option<&mut Partition> {
    let row = states.get_mut(usize::from(id.state))?;
    row.partitions
        .get_mut(usize::from(id.group))?
        .as_deref_mut()
}

#[inline]
fn grown_to<T: Default>(items: &mut Vec<T>, position: u16) -> &mut T {
    let position = usize::from(position);
    if position >= items.len() {
        items.resize_with(position + 1, T::default);
    }
    &mut items[position]
}
