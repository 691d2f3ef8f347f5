//! Each state's largest keys, from going through its entries one key group at a time. Where
//! there are very many, a run of them counts as one, under the name of its first.
//!
//! The parts of a group's split collections are counted first, and then its entries, so that a
//! head can be given the size of its parts. Java brings what is on the heap.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::heavy_sums::HeavySums;
use super::{LISTED_KEYS, MAX_KEY_BYTES};
use crate::store::PartitionId;

/// More are kept than are listed, to move up when one of those goes.
const KEPT_KEYS: usize = 4 * LISTED_KEYS;
/// A key group whose size has not changed is counted again after this long.
const RECOUNT_AFTER_MS: u64 = 600_000;

/// An entry with its size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LargeKey {
    /// The serialized key and namespace.
    pub key: Vec<u8>,
    /// What it takes in the tiers that hold it.
    pub bytes: u64,
    group: u16,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    counted_bytes: u64,
    counted_at_ms: u64,
    planned_bytes: u64,
}

/// Knows the largest keys as of each key group's last count.
#[derive(Default)]
pub struct Census {
    visits: BTreeMap<PartitionId, Visit>,
    /// By state, the largest first.
    largest: BTreeMap<u16, Vec<LargeKey>>,
    /// Of the key group that is being counted.
    found: Vec<(Vec<u8>, u64)>,
    collections: HeavySums<u64, 4096>,
}

impl Census {
    /// The partitions to count, given the size of each in both tiers. Those that have changed most
    /// come first, so that a key that blows up is found soon in state of any size.
    pub fn plan(&mut self, sizes: &[(PartitionId, u64)], now_ms: u64) -> Vec<PartitionId> {
        let mut due = Vec::new();
        for &(id, bytes) in sizes {
            let visit = self.visits.entry(id).or_default();
            visit.planned_bytes = bytes;
            let staleness = (now_ms - visit.counted_at_ms) / RECOUNT_AFTER_MS;
            let urgency = bytes.abs_diff(visit.counted_bytes) + staleness * bytes.div_ceil(8);
            if urgency > 0 {
                due.push((Reverse(urgency), id));
            }
        }
        due.sort_unstable();
        due.into_iter().map(|(_, id)| id).collect()
    }

    /// Counts a part of a split list or map.
    pub fn count_part(&mut self, collection: u64, bytes: u64) {
        self.collections.add(&collection, bytes as f64);
    }

    /// Counts an entry, which may be the head of a split collection. Returns the size up to which
    /// other entries need not be brought, unless they are heads.
    #[inline]
    pub fn count_entry(&mut self, key: &[u8], bytes: u64, collection: Option<u64>) -> u64 {
        let bytes = bytes + collection.map_or(0, |id| self.collections.get(&id) as u64);
        // An entry that moves during the count is met in both tiers.
        if bytes > self.least_bytes()
            && key.len() <= MAX_KEY_BYTES
            && self.found.iter().all(|(other, _)| other != key)
        {
            let place = self.found.partition_point(|(_, other)| *other >= bytes);
            self.found.insert(place, (key.to_vec(), bytes));
            self.found.truncate(LISTED_KEYS);
        }
        self.least_bytes()
    }

    /// Replaces what was known of the partition with what has been counted since the last call.
    pub fn finish(&mut self, id: PartitionId, now_ms: u64) {
        let visit = self.visits.entry(id).or_default();
        (visit.counted_bytes, visit.counted_at_ms) = (visit.planned_bytes, now_ms);
        self.collections = HeavySums::default();
        let group = id.group;
        let largest = self.largest.entry(id.state).or_default();
        largest.retain(|known| known.group != group);
        let found = self.found.drain(..);
        largest.extend(found.map(|(key, bytes)| LargeKey { key, bytes, group }));
        largest.sort_by_key(|known| Reverse(known.bytes));
        largest.truncate(KEPT_KEYS);
    }

    /// The state's largest keys, the largest first.
    pub fn of(&self, state: u16) -> &[LargeKey] {
        let largest = self.largest.get(&state).map_or(&[][..], Vec::as_slice);
        &largest[..largest.len().min(LISTED_KEYS)]
    }

    #[inline]
    fn least_bytes(&self) -> u64 {
        self.found.get(LISTED_KEYS - 1).map_or(0, |last| last.1)
    }
}
