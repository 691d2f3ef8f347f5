//! Finds a map's keys by Java's hash codes, for keys that may be equal although their bytes differ.
//!
//! A split map that has been asked has these in its directory, under its number with the highest bit
//! set. Hash codes need not outlast a JVM, so no snapshot has them.
//!
//! ```text
//! prefix                           says that all of the map's keys are here
//! prefix | 1 | hash code | key     for lookups
//! prefix | 2 | key | hash code     for removals, which come without a hash code
//! ```

use super::{Collections, Head, NUMBER_BYTES, Outcome, number_of_part};
use crate::store::{Error, PartitionId, Store, batch};

const BY_HASH: u8 = 1;
const BY_KEY: u8 = 2;
const HASH_BYTES: usize = 4;

impl Store {
    /// Fills `keys` with a batch that has all of a map's keys with this hash code, and maybe others.
    ///
    /// It finds nothing the first time that a split map is asked. The caller must then
    /// [note](Self::note_key_hash) all of its keys, and ask again.
    pub fn keys_with_hash(
        &self,
        id: PartitionId,
        key: &[u8],
        hash: i32,
        keys: &mut Vec<u8>,
    ) -> Result<Outcome, Error> {
        keys.clear();
        self.change_collections(id, |it| {
            let head = it.search(key, |entries| {
                batch::records(entries).for_each(|(key, _)| batch::push(keys, key, &[]));
            })?;
            it.outcome.found = true;
            let Some(head) = head else { return Ok(()) };
            if it.is_hashed(head)? {
                let from = [&prefix(head.number)[..], &[BY_HASH], &hash.to_be_bytes()].concat();
                it.scan_directory(&from, from.len(), |entry| {
                    batch::push(keys, &entry[from.len()..], &[]);
                    true
                })
            } else {
                it.outcome.found = false;
                it.catalog.hashed.insert(id.state);
                it.directory().insert(&prefix(head.number)).map(drop)
            }
        })
    }

    /// Gives the hash code of a key that the map has.
    pub fn note_key_hash(
        &self,
        id: PartitionId,
        key: &[u8],
        map_key: &[u8],
        hash: i32,
    ) -> Result<Outcome, Error> {
        self.change_collections(id, |it| match it.head_of(key)? {
            Some(head) if it.is_hashed(head)? => {
                entries_of(head.number, map_key, &hash.to_be_bytes())
                    .iter()
                    .try_for_each(|entry| it.directory().insert(entry).map(drop))
            }
            _ => Ok(()),
        })
    }
}

fn prefix(number: u64) -> [u8; NUMBER_BYTES] {
    (number | 1 << 63).to_be_bytes()
}

fn entries_of(number: u64, map_key: &[u8], hash: &[u8]) -> [Vec<u8>; 2] {
    let prefix = &prefix(number)[..];
    [
        [prefix, &[BY_HASH], hash, map_key].concat(),
        [prefix, &[BY_KEY], map_key, hash].concat(),
    ]
}

impl Collections<'_> {
    fn is_hashed(&mut self, head: Head) -> Result<bool, Error> {
        let mut is_hashed = false;
        self.scan_directory(&prefix(head.number), NUMBER_BYTES, |_| {
            is_hashed = true;
            false
        })?;
        Ok(is_hashed)
    }

    /// Forgets the hash code of the part whose key is in the catalog.
    pub(super) fn unhash_part(&mut self) -> Result<(), Error> {
        if !self.catalog.hashed.contains(&self.roots.state) {
            return Ok(());
        }
        let part_key = self.catalog.key.clone();
        let number = number_of_part(&part_key).expect("a part's key");
        let map_key = &part_key[NUMBER_BYTES..];
        let from = [&prefix(number)[..], &[BY_KEY], map_key].concat();
        let mut hash = None;
        self.scan_directory(&from, from.len(), |entry| {
            hash = <[u8; HASH_BYTES]>::try_from(&entry[from.len()..]).ok();
            hash.is_none()
        })?;
        let entries = hash.map(|hash| entries_of(number, map_key, &hash));
        (entries.iter().flatten()).try_for_each(|entry| self.directory().remove(entry))
    }

    /// For a map that has no parts left.
    pub(super) fn unhash_map(&mut self, head: Head) -> Result<(), Error> {
        if self.catalog.hashed.contains(&self.roots.state) {
            self.directory().remove(&prefix(head.number))?;
        }
        Ok(())
    }
}
