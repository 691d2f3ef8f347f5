//! Anonymous memory, handed out in blocks and counted against a budget.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, slice};

use memmap2::{MmapMut, MmapRaw, UncheckedAdvice};
use parking_lot::Mutex;

use crate::Error;
use crate::buddy::{Buddy, order_for};

/// A region is one transparent huge page, the unit in which memory returns to the system.
const REGION_ORDER: u32 = 21;
const REGION_BYTES: usize = 1 << REGION_ORDER;
/// Regions are mapped many at a time, which keeps the process's count of mappings low.
const REGIONS_PER_ARENA: usize = 32;
/// Free regions that stay resident, so that a block which comes and goes does not fault each time.
const WARM_REGIONS: usize = 2;

/// The native memory of one task slot. Any thread may allocate and free.
///
/// The pool only counts. Staying inside the budget is up to its users, who can move data to files.
pub struct Pool {
    budget_bytes: usize,
    used_bytes: AtomicUsize,
    space: Mutex<Space>,
}

struct Space {
    buddy: Buddy,
    regions: Regions,
}

#[derive(Default)]
struct Regions {
    arenas: Vec<MmapRaw>,
    warm: Vec<u64>,
    cold: Vec<u64>,
}

impl Pool {
    /// Maps nothing until the first block is asked for.
    pub fn new(budget_bytes: usize) -> Arc<Self> {
        Arc::new(Self {
            budget_bytes,
            used_bytes: AtomicUsize::new(0),
            space: Mutex::new(Space {
                buddy: Buddy::new(REGION_ORDER),
                regions: Regions::default(),
            }),
        })
    }

    /// What the pool may use.
    pub fn budget_bytes(&self) -> usize {
        self.budget_bytes
    }

    /// The size of all live blocks.
    pub fn used_bytes(&self) -> usize {
        self.used_bytes.load(Ordering::Relaxed)
    }

    /// A block of at least `len` bytes, with arbitrary contents.
    ///
    /// # Panics
    /// If `len` is over 2 MiB.
    pub fn allocate(self: &Arc<Self>, len: usize) -> Result<Block, Error> {
        let order = order_for(len);
        let Space { buddy, regions } = &mut *self.space.lock();
        let address = buddy.allocate(order, || regions.take())?;
        self.used_bytes.fetch_add(1 << order, Ordering::Relaxed);
        Ok(Block {
            address: address as usize,
            len: 1 << order,
            pool: Arc::clone(self),
        })
    }

    fn free(&self, address: usize, len: usize) {
        let Space { buddy, regions } = &mut *self.space.lock();
        if let Some(region) = buddy.free(address as u64, len.ilog2()) {
            regions.give_back(region);
        }
        self.used_bytes.fetch_sub(len, Ordering::Relaxed);
    }
}

impl Regions {
    fn take(&mut self) -> Result<u64, Error> {
        loop {
            if let Some(region) = self.warm.pop().or_else(|| self.cold.pop()) {
                return Ok(region);
            }
            self.map_arena()?;
        }
    }

    fn map_arena(&mut self) -> Result<(), Error> {
        // The extra region leaves room to align the others.
        let len = (REGIONS_PER_ARENA + 1) * REGION_BYTES;
        let arena = MmapRaw::from(MmapMut::map_anon(len).map_err(Error::Memory)?);
        #[cfg(target_os = "linux")]
        if let Err(error) = arena.advise(memmap2::Advice::HugePage) {
            log::debug!("Transparent huge pages are not available: {error}");
        }
        let start = arena.as_mut_ptr().expose_provenance();
        let first = start.next_multiple_of(REGION_BYTES);
        let regions = (0..REGIONS_PER_ARENA).map(|i| (first + i * REGION_BYTES) as u64);
        self.cold.extend(regions.rev());
        self.arenas.push(arena);
        Ok(())
    }

    fn give_back(&mut self, region: u64) {
        if self.warm.len() < WARM_REGIONS {
            self.warm.push(region);
            return;
        }
        let home = self.arenas.iter().find_map(|arena| {
            let offset = (region as usize).checked_sub(arena.as_ptr().addr())?;
            (offset < arena.len()).then_some((arena, offset))
        });
        let (arena, offset) = home.expect("every region lies in an arena");
        // SAFETY: the whole region is free, so no reference sees its bytes turn to zero.
        let advised = unsafe {
            arena.unchecked_advise_range(UncheckedAdvice::DontNeed, offset, REGION_BYTES)
        };
        if let Err(error) = advised {
            log::debug!("Free native memory stays resident: {error}");
        }
        self.cold.push(region);
    }
}

/// Exclusive ownership of a power-of-two run of bytes, aligned to its size.
pub struct Block {
    address: usize,
    len: usize,
    pool: Arc<Pool>,
}

impl Block {
    /// The whole block.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.view()
    }

    /// The whole block, for writing.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.view_mut()
    }

    /// The whole block as 64-bit words.
    #[inline]
    pub fn words(&self) -> &[u64] {
        self.view()
    }

    /// The whole block as 64-bit words, for writing.
    #[inline]
    pub fn words_mut(&mut self) -> &mut [u64] {
        self.view_mut()
    }

    /// `T` is `u8` or `u64`, for which every bit pattern is a value.
    #[inline]
    fn view<T>(&self) -> &[T] {
        let start = ptr::with_exposed_provenance(self.address);
        // SAFETY: the allocator gave this range to this block alone, aligned to at least 64 bytes.
        // `self.pool` keeps it mapped, and anonymous mappings are initialized.
        unsafe { slice::from_raw_parts(start, self.len / size_of::<T>()) }
    }

    #[inline]
    fn view_mut<T>(&mut self) -> &mut [T] {
        let start = ptr::with_exposed_provenance_mut(self.address);
        // SAFETY: as in `view`, and `&mut self` excludes every other reference.
        unsafe { slice::from_raw_parts_mut(start, self.len / size_of::<T>()) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.pool.free(self.address, self.len);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_bytes_while_neighbours_come_and_go() {
        let pool = Pool::new(0);
        let mut rng = fastrand::Rng::with_seed(1);
        let mut blocks = Vec::new();
        for _ in 0..3000 {
            if blocks.is_empty() || rng.u8(..3) > 0 {
                let mut block = pool.allocate(1 << rng.u32(..=19)).unwrap();
                let mark = rng.u8(1..);
                block.bytes_mut().fill(mark);
                blocks.push((block, mark));
            } else {
                blocks.swap_remove(rng.usize(..blocks.len()));
            }
        }
        let held: usize = blocks.iter().map(|(block, _)| block.bytes().len()).sum();
        assert_eq!(pool.used_bytes(), held);
        for (block, mark) in blocks {
            assert!(block.bytes().iter().all(|&byte| byte == mark));
        }
        assert_eq!(pool.used_bytes(), 0);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn free_regions_return_to_the_system() {
        let pool = Pool::new(0);
        let allocate_ten = || (0..10).map(|_| pool.allocate(REGION_BYTES).unwrap());
        let mut blocks: Vec<_> = allocate_ten().collect();
        blocks.iter_mut().for_each(|block| block.bytes_mut()[0] = 1);
        drop(blocks);

        let blocks: Vec<_> = allocate_ten().collect();
        let kept = blocks.iter().filter(|block| block.bytes()[0] == 1).count();
        assert_eq!(kept, WARM_REGIONS);
    }
}
