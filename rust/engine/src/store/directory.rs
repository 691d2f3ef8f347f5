//! The keys of large maps, in order. Their elements are ordinary entries, which can be found but
//! not listed, so each partition of elements has a sorted set of their keys beside it.
//!
//! A key starts with its map's number. A directory is never part of a snapshot: a restore makes it
//! again.

use super::sorted::SortedSet;
use super::table::Table;
use super::{Error, PartitionId, Store, batch};

/// The length of a map's number.
const MAP_BYTES: usize = 8;

impl Store {
    /// Adds a key to the directory `id`. False if it was there.
    pub fn list_key(&self, id: PartitionId, key: &[u8]) -> Result<bool, Error> {
        self.change_set(|table| list(table, id, key))
    }

    /// Removes a key from the directory `id`.
    pub fn unlist_key(&self, id: PartitionId, key: &[u8]) -> Result<(), Error> {
        self.change_set(|table| unlist(table, id, key))
    }

    /// Up to `limit` keys of one map, from `from` on, as a [`batch`] without values.
    pub fn listed_keys(
        &self,
        id: PartitionId,
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<u8>, Error> {
        const MAX_BYTES: usize = 16 << 10;
        let (map, mut keys, mut count) = (&from[..MAP_BYTES], Vec::new(), 0);
        self.with_table(|table| {
            SortedSet::new(table, id).scan(from, |key| {
                if key.starts_with(map) {
                    batch::push(&mut keys, key, &[]);
                    count += 1;
                }
                key.starts_with(map) && count < limit && keys.len() < MAX_BYTES
            })
        })?;
        Ok(keys)
    }
}

pub(super) fn list(table: &mut Table, id: PartitionId, key: &[u8]) -> Result<bool, Error> {
    SortedSet::new(table, id).insert(key)
}

pub(super) fn unlist(table: &mut Table, id: PartitionId, key: &[u8]) -> Result<(), Error> {
    SortedSet::new(table, id).remove(key)
}
