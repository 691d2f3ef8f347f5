//! A frozen view of a store, for a snapshot or a scan.

use std::collections::HashMap;
use std::sync::Arc;

use spillway_memory::FileBlock;

use super::space::ExtentId;
use super::table::Frozen;
use super::{Error, PartitionId, Store};

/// The records that a store had at one moment. Each can be read once, from any thread.
///
/// The view holds extents by number, so they can still move to files. It lets go of each one as
/// soon as it has been read.
pub struct View {
    store: Store,
    frozen: Frozen,
    parked: HashMap<PartitionId, Vec<FileBlock>>,
    /// The key group that the reader is in, and the keys that it has met there.
    met: Option<(u16, Store)>,
}

impl View {
    pub(super) fn new(store: Store, frozen: Frozen) -> Self {
        Self {
            store,
            frozen,
            parked: HashMap::new(),
            met: None,
        }
    }

    /// Adds a [`batch`](super::batch) of records to the view alone. This is how frozen objects
    /// leave the heap before their snapshot has been written.
    pub fn park(&mut self, id: PartitionId, batch: &[u8]) -> Result<(), Error> {
        let block = self.store.files.write(batch)?;
        self.parked.entry(id).or_default().push(block);
        Ok(())
    }

    /// Tells whether the reader meets `key` for the first time, so that a scan of several states
    /// can give each key once. Keys are forgotten when the key group changes, and may spill.
    pub fn is_new_key(&mut self, group: u16, key: &[u8]) -> Result<bool, Error> {
        self.met.take_if(|(met_in, _)| *met_in != group);
        let Store { memory, files, .. } = &self.store;
        let (_, met) = self
            .met
            .get_or_insert_with(|| (group, Store::empty(memory, Arc::clone(files))));
        let id = PartitionId { state: 0, group: 0 };
        let is_new = met.get(id, key, |_| ())?.is_none();
        met.put(id, key, &[])?;
        Ok(is_new)
    }

    /// More of the partition's records as a [`batch`](super::batch), or nothing at their end.
    pub fn next_batch(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        if let Some(block) = self.parked.get_mut(&id).and_then(Vec::pop) {
            return Ok(Some(block.read()?));
        }
        let Some((extent, liveness)) = self.frozen.get_mut(&id).and_then(Vec::pop) else {
            return Ok(None);
        };
        let id = ExtentId {
            partition: id,
            extent,
        };
        let contents = self.store.with_table(|table| {
            let contents = table.contents(id);
            table.unpin(id)?;
            Ok(contents)
        })?;
        Ok(Some(liveness.batch(&contents.read()?)))
    }
}

impl Drop for View {
    fn drop(&mut self) {
        for (partition, extents) in self.frozen.drain() {
            // Only a poisoned store fails here, and it frees everything when it is dropped.
            let _ = self.store.with_table(|table| {
                let mut ids = extents
                    .iter()
                    .map(|&(extent, _)| ExtentId { partition, extent });
                ids.try_for_each(|id| table.unpin(id))
            });
        }
    }
}
