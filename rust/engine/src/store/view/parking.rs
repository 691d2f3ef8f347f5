//! Frozen objects that have left the heap before their snapshot was written.

use super::{PARKED_BYTES, Parked, View};
use crate::store::{Epoch, Error, PartitionId, batch};

/// A batch as [`View::park`] was given it.
pub(super) struct Objects {
    block: Parked,
    may_be_unchanged: bool,
}

impl View {
    /// Adds a [`batch`] of records to the view alone. Each value follows its [`Epoch`], big-endian,
    /// since the view may yet be narrowed. The flag is that of [`Self::tag`].
    pub fn park(
        &mut self,
        id: PartitionId,
        records: &[u8],
        may_be_unchanged: bool,
    ) -> Result<(), Error> {
        let block = self.seal(records)?;
        self.objects.entry(id).or_default().push(Objects {
            block,
            may_be_unchanged,
        });
        Ok(())
    }

    /// The selected records of one parked batch, and whether they may be unchanged.
    pub(super) fn next_objects(
        &mut self,
        id: PartitionId,
    ) -> Result<Option<(Vec<u8>, bool)>, Error> {
        let Some(objects) = self.objects.get_mut(&id).and_then(Vec::pop) else {
            return Ok(None);
        };
        let mut selected = Vec::with_capacity(objects.block.len());
        for (key, stamped) in batch::records(&self.unseal(objects.block)?) {
            let (epoch, value) = stamped.split_first_chunk().expect("an epoch");
            if (self.selection).has(id.group, key, Epoch::from_be_bytes(*epoch)) {
                batch::push(&mut selected, key, value);
            }
        }
        Ok(Some((selected, objects.may_be_unchanged)))
    }

    /// Moves bytes to a spill file.
    pub(super) fn seal(&mut self, bytes: &[u8]) -> Result<Parked, Error> {
        let block = Parked::write(&self.store.files, bytes)?;
        self.bookkeeping.add(PARKED_BYTES + block.heap_bytes());
        Ok(block)
    }

    pub(super) fn unseal(&mut self, block: Parked) -> Result<Vec<u8>, Error> {
        self.bookkeeping.subtract(PARKED_BYTES + block.heap_bytes());
        Ok(block.read_range(0..block.len())?)
    }
}
