//! Sorted sets of keys for Java's own use. They are never part of a snapshot.

use super::sorted::SortedSet;
use super::{Error, PartitionId, Store, batch};

/// A scan keeps to the keys that share this many first bytes.
const PREFIX_BYTES: usize = 8;

impl Store {
    /// Adds a key to the set `id`. False if it was there.
    pub fn list_key(&self, id: PartitionId, key: &[u8]) -> Result<bool, Error> {
        self.change_set(|table| SortedSet::new(table, id).insert(key))
    }

    /// Removes a key from the set `id`.
    pub fn unlist_key(&self, id: PartitionId, key: &[u8]) -> Result<(), Error> {
        self.change_set(|table| SortedSet::new(table, id).remove(key))
    }

    /// Up to `limit` keys from `from` on that share its prefix, as a [`batch`] without values.
    pub fn listed_keys(
        &self,
        id: PartitionId,
        from: &[u8],
        limit: usize,
    ) -> Result<Vec<u8>, Error> {
        const MAX_BYTES: usize = 16 << 10;
        let (prefix, mut keys, mut count) = (&from[..PREFIX_BYTES], Vec::new(), 0);
        self.with_table(|table| {
            SortedSet::new(table, id).scan(from, |key| {
                if key.starts_with(prefix) {
                    batch::push(&mut keys, key, &[]);
                    count += 1;
                }
                key.starts_with(prefix) && count < limit && keys.len() < MAX_BYTES
            })
        })?;
        Ok(keys)
    }
}
