//! What incremental checkpoints need of the store: epochs, deletions and sizes. Bulk writes are here too.

use super::collections::roots_of;
use super::partition::LOOKAHEAD;
use super::{Epoch, Error, PartitionId, Stamp, Store, batch};

/// A log this small is kept however little state is alive.
const LOG_ALLOWANCE_BYTES: u64 = 4 << 20;

impl Store {
    /// Ends the epoch, and returns the new one.
    pub fn raise_epoch(&self) -> Result<Epoch, Error> {
        self.with_table(|table| Ok(table.raise_epoch()))
    }

    /// Logs deletions from this epoch on.
    pub fn log_deletions(&self) -> Result<(), Error> {
        self.with_table(|table| {
            let now = table.epoch();
            table.deletions().restart(now);
            Ok(())
        })
    }

    /// Logs the deletion of an entry that was on the heap.
    pub fn note_deletion(&self, id: PartitionId, key: &[u8], stamp: Stamp) -> Result<(), Error> {
        self.with_table(|table| {
            table.log_deletion(id, key, stamp);
            Ok(())
        })
    }

    /// The first epoch from which on all changes are known.
    pub fn changes_known_from(&self) -> Result<Epoch, Error> {
        self.with_table(|table| Ok(table.deletions().complete_from()))
    }

    /// Says that no checkpoint will ask for changes from before `epoch`.
    pub fn forget_changes_before(&self, epoch: Epoch) -> Result<(), Error> {
        self.with_table(|table| {
            table.deletions().forget_before(epoch);
            Ok(())
        })
    }

    /// Drops a log that has outgrown the live state, since a full checkpoint is then the cheaper.
    pub fn bound_log(&self, live_bytes: u64) -> Result<(), Error> {
        self.with_table(|table| {
            if table.deletions().bytes() as u64 > live_bytes + LOG_ALLOWANCE_BYTES {
                let next = table.epoch() + 1;
                table.deletions().restart(next);
            }
            Ok(())
        })
    }

    /// Adds to each key group about what its records would take in a full checkpoint, without
    /// compression. Timers are taken to be spread evenly.
    pub fn add_snapshot_bytes(&self, by_group: &mut [u64]) -> Result<(), Error> {
        self.with_table(|table| {
            table.add_snapshot_bytes(by_group);
            Ok(())
        })
    }

    /// Stores a [`batch`] of plain records.
    pub fn put_all(&self, id: PartitionId, records: &[u8]) -> Result<(), Error> {
        self.write_all(id, records, false)
    }

    /// Deletes the keys of a [`batch`].
    pub fn remove_all(&self, id: PartitionId, records: &[u8]) -> Result<(), Error> {
        self.write_all(id, records, true)
    }

    fn write_all(&self, id: PartitionId, records: &[u8], deletes: bool) -> Result<(), Error> {
        let records: Vec<_> = batch::records(records).collect();
        let of_maps = self.with_table(|table| Ok(table.holds_map_elements(id.state)))?;
        let written = self.with_collections(if of_maps { roots_of(id) } else { id }, |it| {
            for run in records.chunks(LOOKAHEAD) {
                it.table().warm(id, run.iter().map(|(key, _)| *key))?;
                for (key, value) in run {
                    match (of_maps, deletes) {
                        (true, true) => it.remove_element_at(key)?,
                        (true, false) => it.put_element_at(key, value)?,
                        (false, true) => it.table().remove(id, key)?,
                        (false, false) => it.table().put(id, key, value, None)?,
                    }
                    self.tidy(it.table())?;
                }
            }
            Ok(())
        });
        written.map(drop)
    }
}
