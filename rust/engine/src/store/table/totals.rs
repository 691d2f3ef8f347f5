//! What a store holds, summed for the controller and the metrics.

use super::Table;
use crate::store::row::{Kind, StateRow};
use crate::store::{PartitionId, Size, Stats};

/// A collection loads as one entry, so what each part adds to its objects is counted among its bytes.
const PART_BYTES: u64 = 32;

impl Table {
    pub fn mark_loadable(&mut self, state: u16) -> Vec<u16> {
        let row = self.row(state);
        row.loadable = true;
        row.filled()
    }

    /// A state of collections comes with their parts, and without those that are oversize.
    pub fn loadable_states(&self) -> impl Iterator<Item = (u16, Size)> {
        let sizes = self.loadable_rows().map(|(state, row)| {
            let parts = (self.parts_row(state)).map_or_else(Size::default, |row| row.size);
            let oversize = self.oversize().filter(|(id, _)| id.state == state);
            (
                state,
                loadable(row.size, parts, oversize.map(|(_, size)| size)),
            )
        });
        sizes.filter(|(_, size)| size.entries > 0)
    }

    fn loadable_rows(&self) -> impl Iterator<Item = (u16, &StateRow)> {
        (0..=u16::MAX)
            .zip(&self.states)
            .filter(|(_, row)| row.loadable)
    }

    fn parts_row(&self, state: u16) -> Option<&StateRow> {
        self.collection_kind(state)?;
        self.states.get(usize::from(state) + 1)
    }

    fn oversize(&self) -> impl Iterator<Item = (PartitionId, Size)> {
        self.catalog.iter().flat_map(|catalog| catalog.oversize())
    }

    /// See [`Store::add_snapshot_bytes`](crate::store::Store::add_snapshot_bytes).
    pub fn add_snapshot_bytes(&self, by_group: &mut [u64]) {
        let mut timer_bytes = 0;
        for row in &self.states {
            if matches!(row.kind, Kind::Timers(_)) {
                timer_bytes += row.snapshot_bytes(row.size);
            } else {
                for (group, size) in row.groups() {
                    by_group[usize::from(group)] += row.snapshot_bytes(size);
                }
            }
        }
        let share = timer_bytes.div_ceil(by_group.len() as u64);
        by_group.iter_mut().for_each(|bytes| *bytes += share);
    }

    pub fn stats(&self) -> Stats {
        let index = self.space.index;
        let bookkeeping_bytes = self.space.bookkeeping.bytes()
            + self.deletions.heap_bytes()
            + self.space.codecs.heap_bytes();
        let memory_bytes = index.block_bytes + self.record_bytes() + bookkeeping_bytes;
        Stats {
            live: sum(self.states.iter().map(|row| Size {
                entries: row.entries(),
                ..row.size
            })),
            loadable: sum(self.loadable_states().map(|(_, size)| size)),

            memory_bytes: memory_bytes as u64,
            index_bytes: index.block_bytes as u64,
            bookkeeping_bytes: bookkeeping_bytes as u64,
            index_file_bytes: index.filed_bytes as u64,
            file_bytes: self.space.files.used_bytes(),
            garbage_bytes: self.space.garbage_bytes,
            memory_reads: self.memory_reads,
            file_reads: self.file_reads,
            meets_disk: self.space.route.meets_disk() && self.space.files.used_bytes() > 0,
        }
    }
}

/// The sizes of oversize collections are estimates, but their count is exact.
fn loadable(roots: Size, parts: Size, oversize: impl Iterator<Item = Size>) -> Size {
    let (mut entries, mut parts) = (roots.entries, parts);
    for size in oversize {
        entries = entries.saturating_sub(1);
        parts.entries = parts.entries.saturating_sub(size.entries);
        parts.bytes = parts.bytes.saturating_sub(size.bytes);
    }
    match entries {
        0 => Size::default(),
        _ => Size {
            entries,
            bytes: roots.bytes + parts.bytes + parts.entries * PART_BYTES,
        },
    }
}

fn sum(sizes: impl Iterator<Item = Size>) -> Size {
    sizes.fold(Size::default(), |sum, size| Size {
        entries: sum.entries + size.entries,
        bytes: sum.bytes + size.bytes,
    })
}
