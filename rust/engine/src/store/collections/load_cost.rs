//! Which split maps are cheaper to use where they are than to load.
//!
//! A value is loaded by the read that has just been made of it. A split map takes a read and a deletion
//! for each element, and a write when it leaves again, while a get or a put in the store touches one.
//! So, as in the ski rental problem, a map is loaded only once using it in place has cost as much.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::{Collections, Head, number_of_part, roots_of};
use crate::store::{Error, PartitionId, Store};

/// A head has no count, so one in this many elements is counted here, chosen by its key.
const ELEMENTS_PER_SAMPLE: u64 = 32;
/// A round trip of an element costs about as much as this many uses in place.
const USES_PER_ELEMENT: u64 = 3;

/// By the partition of its root and its number. A map without a sampled element is absent.
pub(super) type LoadCosts = HashMap<(PartitionId, u64), LoadCost>;

#[derive(Default)]
pub(super) struct LoadCost {
    samples: u64,
    uses: u64,
}

impl Store {
    /// Counts the elements among the new records of a partition, if those are parts of maps.
    pub(in crate::store) fn count_restored_parts<'a>(
        &self,
        id: PartitionId,
        keys: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        if !self.with_table(|table| Ok(table.holds_map_elements(id.state)))? {
            return Ok(());
        }
        let numbers: Vec<_> = keys.filter_map(map_if_sampled).collect();
        self.with_table(|table| {
            for number in numbers {
                table
                    .catalog()
                    .load_costs
                    .entry((roots_of(id), number))
                    .or_default()
                    .samples += 1;
            }
            Ok(())
        })
    }
}

/// The number of an element's map.
#[inline]
fn map_if_sampled(key: &[u8]) -> Option<u64> {
    let hash = FixedState::default().hash_one(key);
    number_of_part(key).filter(|_| hash.is_multiple_of(ELEMENTS_PER_SAMPLE))
}

impl Collections<'_> {
    /// Counts uses of a map's elements, and notes in the outcome whether they fall short.
    #[inline]
    pub(super) fn note_uses(&mut self, head: Head, uses: usize) {
        if let Some(cost) = self.catalog.load_costs.get_mut(&(self.roots, head.number)) {
            cost.uses += uses as u64;
            self.outcome.is_costly =
                cost.uses < cost.samples * ELEMENTS_PER_SAMPLE * USES_PER_ELEMENT;
        }
    }

    /// Counts the element whose key is in the catalog.
    #[inline]
    pub(super) fn count_element(&mut self) {
        if let Some(map) = self.map_if_sampled() {
            self.catalog.load_costs.entry(map).or_default().samples += 1;
        }
    }

    #[inline]
    pub(super) fn uncount_element(&mut self) {
        if let Some(map) = self.map_if_sampled()
            && let Some(cost) = self.catalog.load_costs.get_mut(&map)
        {
            cost.samples -= 1;
            if cost.samples == 0 {
                self.catalog.load_costs.remove(&map);
            }
        }
    }

    #[inline]
    fn map_if_sampled(&self) -> Option<(PartitionId, u64)> {
        map_if_sampled(&self.catalog.key).map(|number| (self.roots, number))
    }
}
