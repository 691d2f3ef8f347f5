//! Goes through records for their keys and sizes, without reading long values.

use super::{Error, PartitionId, Store};

/// The first byte of a list or a map that is one record. Any other marks the head of a large one.
pub(super) const WHOLE: u8 = 0;

/// A live record. Of a very long one, `key` and `value` are only what its first 64 KiB hold.
#[derive(Clone, Copy, Debug)]
pub struct Outline<'a> {
    /// Its key.
    pub key: &'a [u8],
    /// Its value.
    pub value: &'a [u8],
    /// The true length of both.
    pub bytes: u64,
}

impl Outline<'_> {
    /// For a record of a state of lists or maps, the number of the large one whose head it is.
    pub fn head_of(&self) -> Option<u64> {
        let (&mark, rest) = self.value.split_first()?;
        number_in(rest).filter(|_| mark != WHOLE)
    }

    /// For a part of a large list or map, the number of that.
    pub fn part_of(&self) -> Option<u64> {
        number_in(self.key)
    }
}

fn number_in(bytes: &[u8]) -> Option<u64> {
    bytes.first_chunk().copied().map(u64::from_be_bytes)
}

impl Store {
    /// Visits the records of the first extent at or after `from_extent`, which counts as no use of
    /// them. Returns where to go on, or nothing at the end of the partition.
    pub fn outline(
        &self,
        id: PartitionId,
        from_extent: usize,
        visit: impl FnMut(Outline<'_>),
    ) -> Result<Option<usize>, Error> {
        self.with_table(|table| table.outline(id, from_extent, visit))
    }
}
