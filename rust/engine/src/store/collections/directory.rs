//! The keys of split maps, in order. Parts can be found but not listed, so a partition of them has a
//! sorted set of their keys beside it.
//!
//! That is built when it is first needed. So neither a restore nor a job that only gets and puts pays
//! for it, and no snapshot has it.

use super::Collections;
use crate::store::sorted::SortedSet;

use crate::store::{Error, PartitionId, batch};

/// A build sorts this much of the keys at a time, so that its insertions go from page to page.
const RUN_BYTES: usize = 8 << 20;

impl Collections<'_> {
    pub(super) fn directory(&mut self) -> SortedSet<'_> {
        SortedSet::new(self.table, directory_of(self.roots))
    }

    /// Lists the part whose key is in the catalog.
    pub(super) fn list_part(&mut self) -> Result<(), Error> {
        if self.catalog.listed.contains(&self.roots) {
            SortedSet::new(self.table, directory_of(self.roots)).insert(&self.catalog.key)?;
        }
        Ok(())
    }

    pub(super) fn unlist_part(&mut self) -> Result<(), Error> {
        if self.catalog.listed.contains(&self.roots) {
            SortedSet::new(self.table, directory_of(self.roots)).remove(&self.catalog.key)?;
        }
        Ok(())
    }

    /// Passes `visit` the keys from `from` on that share its first `shared` bytes, for as long as it
    /// returns true.
    pub(super) fn scan_directory(
        &mut self,
        from: &[u8],
        shared: usize,
        mut visit: impl FnMut(&[u8]) -> bool,
    ) -> Result<(), Error> {
        if !self.catalog.listed.contains(&self.roots) {
            self.build_directory()?;
            self.catalog.listed.insert(self.roots);
        }
        let prefix = &from[..shared];
        self.directory()
            .scan(from, |key| key.starts_with(prefix) && visit(key))
    }

    /// The extents are pinned, so that cleaning moves no part past the walk. A guest is read in one go.
    #[cold]
    fn build_directory(&mut self) -> Result<(), Error> {
        let (parts, mut run) = (self.parts(), Vec::new());
        let Some(pinned) = self.table.pin(parts) else {
            let mut from_extent = 0;
            while let Some((extent, records)) = self.table.peek(parts, from_extent)? {
                run.extend(records);
                from_extent = extent + 1;
            }
            return self.list_run(&run);
        };
        for (id, liveness) in pinned {
            let bytes = self.table.extent(id).contents().read(&liveness)?;
            self.table.unpin(id);
            for (_, record) in liveness.records(&bytes) {
                batch::push(&mut run, record.entry.key, &[]);
            }
            if run.len() >= RUN_BYTES {
                self.list_run(&std::mem::take(&mut run))?;
            }
        }
        self.list_run(&run)
    }

    fn list_run(&mut self, run: &[u8]) -> Result<(), Error> {
        let mut keys: Vec<_> = batch::records(run).map(|(key, _)| key).collect();
        keys.sort_unstable();
        keys.into_iter().try_for_each(|key| {
            self.directory().insert(key)?;
            self.tidy()
        })
    }
}

fn directory_of(roots: PartitionId) -> PartitionId {
    PartitionId {
        state: roots.state + 2,
        ..roots
    }
}
