//! The space allocator, for memory and files alike: power-of-two blocks that merge with their
//! buddies when freed. It hands out addresses and never touches what they point at.

use std::collections::BTreeSet;

/// The smallest block is one cache line.
const MIN_ORDER: u32 = 6;

/// The order (log2 of the size) of the smallest block that holds `len` bytes.
pub(crate) fn order_for(len: usize) -> u32 {
    len.next_power_of_two().ilog2().max(MIN_ORDER)
}

/// Carves aligned regions of `2^region_order` bytes into blocks. The owner supplies a region when
/// no block is free, and takes it back when all of it is free again.
pub(crate) struct Buddy {
    region_order: u32,
    /// Free addresses by order. Taking the lowest keeps the used part of a region dense.
    free: Vec<BTreeSet<u64>>,
}

impl Buddy {
    pub(crate) fn new(region_order: u32) -> Self {
        Self {
            region_order,
            free: vec![BTreeSet::new(); region_order as usize],
        }
    }

    pub(crate) fn allocate<E>(
        &mut self,
        order: u32,
        new_region: impl FnOnce() -> Result<u64, E>,
    ) -> Result<u64, E> {
        assert!(order <= self.region_order, "a block must fit a region");
        let smallest_fit = (order..self.region_order)
            .find_map(|fit| Some((self.free[fit as usize].pop_first()?, fit)));
        let (address, fit) = match smallest_fit {
            Some(found) => found,
            None => (new_region()?, self.region_order),
        };
        for half in order..fit {
            self.free[half as usize].insert(address + (1 << half));
        }
        Ok(address)
    }

    /// The free blocks of `min_order` and above, those first that would be taken last.
    pub(crate) fn free_blocks(&self, min_order: u32) -> impl Iterator<Item = (u64, u32)> {
        (min_order..self.region_order).rev().flat_map(|order| {
            let addresses = self.free[order as usize].iter().rev();
            addresses.map(move |&address| (address, order))
        })
    }

    /// Returns the block's region if all of that is now free. It then belongs to the caller.
    pub(crate) fn free(&mut self, mut address: u64, mut order: u32) -> Option<u64> {
        while order < self.region_order {
            let free = &mut self.free[order as usize];
            if !free.remove(&(address ^ (1 << order))) {
                free.insert(address);
                return None;
            }
            address &= !(1 << order);
            order += 1;
        }
        Some(address)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn sizes_round_up_to_a_power_of_two() {
        assert_eq!([0, 1, 64, 65, 4096].map(order_for), [6, 6, 6, 7, 12]);
    }

    #[test]
    fn blocks_never_overlap_and_every_region_comes_back() {
        const REGION_ORDER: u32 = 14;
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut buddy = Buddy::new(REGION_ORDER);
            let mut live = BTreeMap::<u64, u32>::new();
            let (mut supplied, mut returned) = (0, 0);
            for step in 0.. {
                if step < 2000 && (live.is_empty() || rng.u8(..5) < 3) {
                    let order = rng.u32(MIN_ORDER..=REGION_ORDER);
                    let next_region = || {
                        supplied += 1;
                        Ok::<_, ()>(supplied << REGION_ORDER)
                    };
                    let address = buddy.allocate(order, next_region).unwrap();
                    assert_eq!(address % (1 << order), 0, "seed {seed}");
                    let before_end = live.range(..address + (1 << order)).next_back();
                    assert!(
                        before_end.is_none_or(|(start, order)| start + (1 << order) <= address),
                        "seed {seed}"
                    );
                    live.insert(address, order);
                } else if live.is_empty() {
                    break;
                } else {
                    let address = *live.keys().nth(rng.usize(..live.len())).unwrap();
                    let region = buddy.free(address, live.remove(&address).unwrap());
                    returned += u64::from(region.is_some());
                }
            }
            assert_eq!(returned, supplied, "seed {seed}");
        }
    }
}
