//! A frozen view of a store, for a snapshot or a scan.

use std::collections::HashMap;
use std::sync::Arc;

use spillway_memory::FileBlock;

use super::space::ExtentId;
use super::table::Frozen;
use super::{Error, PartitionId, Store, batch, sorted};

/// How much of a sorted set is dealt out in memory before it is parked.
const MAX_DEALT_BYTES: usize = 4 << 20;

/// The records that a store had at one moment. Each can be read once, from any thread.
///
/// The view holds extents by number, so they can still move to files. It lets go of each one as
/// soon as it has been read.
pub struct View {
    store: Store,
    frozen: Frozen,
    parked: HashMap<PartitionId, Vec<FileBlock>>,
    /// The states that are sorted sets. Their members are dealt out to key groups before reading.
    sets: Vec<u16>,
    dealt: HashMap<PartitionId, Vec<u8>>,
    dealt_bytes: usize,
    /// The key group that the reader is in, and the keys that it has met there.
    met: Option<(u16, Store)>,
}

impl View {
    pub(super) fn new(store: Store, frozen: Frozen, sets: Vec<u16>) -> Self {
        Self {
            store,
            frozen,
            parked: HashMap::new(),
            sets,
            dealt: HashMap::new(),
            dealt_bytes: 0,
            met: None,
        }
    }

    /// Adds a [`batch`] of records to the view alone. This is how frozen objects
    /// leave the heap before their snapshot has been written.
    pub fn park(&mut self, id: PartitionId, records: &[u8]) -> Result<(), Error> {
        let block = self.store.files.write(records)?;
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

    /// More of the partition's records as a [`batch`], or nothing at their end. A batch may be
    /// empty, which keeps every call short.
    pub fn next_batch(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        let is_set = self.sets.contains(&id.state);
        if is_set && let Some(pages) = self.next_extent(sorted::pages_of(id.state))? {
            self.deal(id.state, &pages)?;
            return Ok(Some(Vec::new()));
        }
        if let Some(block) = self.parked.get_mut(&id).and_then(Vec::pop) {
            return Ok(Some(block.read()?));
        }
        if is_set {
            Ok(self.dealt.remove(&id))
        } else {
            self.next_extent(id)
        }
    }

    fn deal(&mut self, state: u16, pages: &[u8]) -> Result<(), Error> {
        for (key, group) in sorted::members(pages) {
            batch::push(
                self.dealt.entry(PartitionId { state, group }).or_default(),
                key,
                &[],
            );
        }
        self.dealt_bytes += pages.len();
        if self.dealt_bytes > MAX_DEALT_BYTES {
            self.dealt_bytes = 0;
            for (id, members) in std::mem::take(&mut self.dealt) {
                self.park(id, &members)?;
            }
        }
        Ok(())
    }

    fn next_extent(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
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
