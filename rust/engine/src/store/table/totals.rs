//! What a store holds, summed for the controller and the metrics.

use super::Table;
use crate::store::row::StateRow;
use crate::store::{PartitionId, Size, Stats};

impl Table {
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
        let index = self.space.index;
        let bookkeeping_bytes = self.space.bookkeeping.bytes() + self.deletions.heap_bytes();
        let memory_bytes = index.block_bytes + self.record_bytes() + bookkeeping_bytes;
        Stats {
            live: sum(|_| true),
            loadable: sum(|row| row.loadable),
            snapshot_bytes: self.states.iter().map(StateRow::snapshot_bytes).sum(),
            memory_bytes: memory_bytes as u64,
            index_bytes: index.block_bytes as u64,
            bookkeeping_bytes: bookkeeping_bytes as u64,
            index_file_bytes: index.filed_bytes as u64,
            file_bytes: self.space.files.used_bytes(),
            garbage_bytes: self.space.garbage_bytes,
            memory_reads: self.memory_reads,
            file_reads: self.file_reads,
        }
    }
}
