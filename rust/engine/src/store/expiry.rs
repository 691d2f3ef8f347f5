//! Removes records whose TTL has passed, by the timestamps in their bytes.
//!
//! Flink starts each value, list element and map value that has a TTL with the time of its last
//! access, as a big-endian number. A list has its oldest elements first.

use super::collections::{CollectionKind, Collections, Head, INLINE, parts_of};
use super::{Error, PartitionId, Store, batch};

/// Where a sweep of a partition stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SweepPosition {
    /// The elements of split maps come first, so that the maps that they leave empty can go.
    past_parts: bool,
    extent: u32,
}

impl SweepPosition {
    /// Zero is the start.
    pub fn to_bits(self) -> u64 {
        u64::from(self.past_parts) << 32 | u64::from(self.extent)
    }

    /// The reverse of [`Self::to_bits`].
    pub fn from_bits(bits: u64) -> Self {
        Self {
            past_parts: bits >> 32 != 0,
            extent: bits as u32,
        }
    }
}

/// What one step of a sweep did.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Expired {
    /// Where to go on, or nothing at the end of the partition.
    pub next: Option<SweepPosition>,
    /// The keys of the entries that it removed, as a batch.
    pub removed: Vec<u8>,
    /// The keys of lists that begin with an expired element. Only Java can tell where that ends.
    pub stale_lists: Vec<u8>,
    /// How many entries the partition has left.
    pub entries: u64,
    /// How much it has shrunk.
    pub removed_bytes: u64,
}

#[derive(Clone, Copy)]
struct Cutoff(i64);

impl Cutoff {
    fn has_expired(self, stamped: &[u8]) -> bool {
        (stamped.first_chunk()).is_some_and(|time| i64::from_be_bytes(*time) <= self.0)
    }

    /// RocksDB's savepoints have nulls in place of expired values.
    fn spares(self, map_element: &[u8]) -> bool {
        matches!(map_element, [0, stamped @ ..] if !self.has_expired(stamped))
    }
}

impl Store {
    /// Sweeps one extent of a partition. A timestamp up to `cutoff_ms` has expired.
    pub fn expire(
        &self,
        id: PartitionId,
        from: SweepPosition,
        cutoff_ms: i64,
    ) -> Result<Expired, Error> {
        let (mut expired, cutoff) = (Expired::default(), Cutoff(cutoff_ms));
        self.with_collections(id, |it| {
            let kind = it.table().collection_kind(id.state);
            let in_parts = kind == Some(CollectionKind::Maps) && !from.past_parts;
            let swept = if in_parts { parts_of(id) } else { id };
            let bytes_before = it.table().size(swept).bytes;
            let found = it.table().peek(swept, from.extent as usize)?;
            for (key, value) in found.iter().flat_map(|(_, all)| batch::records(all)) {
                let entries = it.table().entries(id);
                match kind {
                    None if cutoff.has_expired(value) => it.table().remove(id, key)?,
                    Some(CollectionKind::Lists) if is_stale(it, key, value, cutoff)? => {
                        batch::push(&mut expired.stale_lists, key, &[]);
                    }
                    Some(CollectionKind::Maps) if !in_parts => {
                        shorten_map(it, id, key, value, cutoff)?;
                    }
                    Some(CollectionKind::Maps) if !cutoff.spares(value) => {
                        it.remove_element_at(key)?;
                    }
                    _ => {}
                }
                if it.table().entries(id) < entries {
                    batch::push(&mut expired.removed, key, &[]);
                }
            }
            expired.next = match found {
                Some((extent, _)) => Some(SweepPosition {
                    past_parts: !in_parts,
                    extent: extent as u32 + 1,
                }),
                None => in_parts.then_some(SweepPosition {
                    past_parts: true,
                    extent: 0,
                }),
            };
            expired.entries = it.table().entries(id);
            expired.removed_bytes = bytes_before.saturating_sub(it.table().size(swept).bytes);
            self.tidy(it.table())
        })?;
        Ok(expired)
    }
}

fn is_stale(
    lists: &mut Collections<'_>,
    key: &[u8],
    root: &[u8],
    cutoff: Cutoff,
) -> Result<bool, Error> {
    match root {
        [INLINE, elements @ ..] => Ok(cutoff.has_expired(elements)),
        _ => lists.begins_with(key, |elements| cutoff.has_expired(elements)),
    }
}

fn shorten_map(
    maps: &mut Collections<'_>,
    id: PartitionId,
    key: &[u8],
    root: &[u8],
    cutoff: Cutoff,
) -> Result<(), Error> {
    if let Some(head) = Head::of(root) {
        return maps.remove_if_empty(key, head).map(drop);
    }
    let entries = || batch::records(&root[1..]);
    if entries().all(|(_, element)| cutoff.spares(element)) {
        return Ok(());
    }
    let mut map = vec![INLINE];
    for (map_key, element) in entries().filter(|(_, element)| cutoff.spares(element)) {
        batch::push(&mut map, map_key, element);
    }
    if map == [INLINE] {
        return maps.table().remove(id, key);
    }
    maps.table().put(id, key, &map, None)
}
