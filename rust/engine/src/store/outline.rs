//! Goes through records for their keys and sizes, without reading long values.

use super::collections::{Head, number_of_part};
use super::record::Entry;
use super::{Error, PartitionId, Store};

/// A live record. Of a very long one, `key` and `value` are only what its first 64 KiB hold.
#[derive(Clone, Copy, Debug)]
pub struct Outline<'a> {
    /// Its key.
    pub key: &'a [u8],
    /// Its value. That of a compressed one, which is never a head, is left out.
    pub value: &'a [u8],
    /// The true length of both.
    pub bytes: u64,
}

impl<'a> Outline<'a> {
    pub(super) fn of(entry: Entry<'a>) -> Self {
        let (key, value) = (
            entry.key,
            if entry.is_compressed {
                &[]
            } else {
                entry.value
            },
        );
        let bytes = (key.len() + entry.plain_len()) as u64;
        Self { key, value, bytes }
    }

    /// For a record of a state of lists or maps, the number of the split one whose head it is.
    pub fn head_of(&self) -> Option<u64> {
        Head::of(self.value).map(|head| head.number)
    }

    /// For a part of a split list or map, the number of that.
    pub fn part_of(&self) -> Option<u64> {
        number_of_part(self.key)
    }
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
