//! Anonymous memory, handed out in blocks and counted against a budget.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::{ptr, slice};

use parking_lot::Mutex;

use crate::buddy::{Buddy, order_for};
use crate::regions::{REGION_BYTES, REGION_ORDER, Regions};
use crate::{Error, Share, Total, asan, contain};

/// Free space may keep this fraction of the budget resident beyond it. Giving back every page at
/// once would make each block fault.
const SLACK_DIVISOR: usize = 32;
/// A search for free pages waits until this much has been freed, and makes only so many calls.
const TRIM_AFTER_BYTES: usize = 128 << 10;
const MAX_RELEASES_PER_TRIM: usize = 256;

/// The native memory of one task slot. Any thread may allocate and free.
///
/// Keeping blocks and charges inside the budget is up to its users, who can move data to files.
/// The pool sees to it that free space adds little to that.
pub struct Pool {
    budget_bytes: usize,
    used: Total,
    space: Mutex<Space>,
}

struct Space {
    buddy: Buddy,
    regions: Regions,
    blocks: Share,
    /// How much has become free since the last search for free pages.
    untrimmed_bytes: usize,
}

impl Pool {
    /// No block is larger.
    pub const MAX_BLOCK_BYTES: usize = REGION_BYTES;

    /// Maps nothing until the first block is asked for.
    pub fn new(budget_bytes: usize) -> Arc<Self> {
        let used = Total::default();
        Arc::new(Self {
            budget_bytes,
            space: Mutex::new(Space {
                buddy: Buddy::new(REGION_ORDER),
                regions: Regions::default(),
                blocks: used.share(),
                untrimmed_bytes: 0,
            }),
            used,
        })
    }

    /// What the pool may use.
    pub fn budget_bytes(&self) -> usize {
        self.budget_bytes
    }

    /// The size of all live blocks and of all charges.
    #[inline]
    pub fn used_bytes(&self) -> usize {
        self.used.bytes()
    }

    /// Counts memory that was taken elsewhere, on the Rust heap, as used.
    pub fn charge(&self) -> Share {
        self.used.share()
    }

    /// A block of at least `len` bytes, with arbitrary contents.
    ///
    /// # Panics
    /// If `len` is over [`Self::MAX_BLOCK_BYTES`].
    pub fn allocate(self: &Arc<Self>, len: usize) -> Result<Block, Error> {
        let order = order_for(len);
        let space = &mut *self.space.lock();
        let address = space.buddy.allocate(order, || {
            space.untrimmed_bytes += REGION_BYTES;
            space.regions.take()
        })?;
        space.blocks.add(1 << order);
        space.regions.note_use(address, 1 << order);
        asan::set_accessible(address as usize, 1 << order, true);
        self.trim(space);
        Ok(Block {
            address: address as usize,
            len: 1 << order,
            pool: Arc::clone(self),
        })
    }

    fn free(&self, address: usize, len: usize) {
        let space = &mut *self.space.lock();
        space.blocks.subtract(len);
        space.untrimmed_bytes += len;
        asan::set_accessible(address, len, false);
        if let Some(region) = space.buddy.free(address as u64, len.ilog2()) {
            // SAFETY: the allocator returns a region only when all of it is free.
            unsafe { space.regions.give_back(region) };
        }
    }

    /// Gives free pages back to the system if they would take the process past the budget, as
    /// they do once small blocks have replaced large ones, or charges have grown.
    fn trim(&self, space: &mut Space) {
        let charged_bytes = self.used_bytes().saturating_sub(space.blocks.bytes());
        let allowed_bytes = self.budget_bytes.saturating_sub(charged_bytes);
        let Space { buddy, regions, .. } = space;
        if space.untrimmed_bytes < TRIM_AFTER_BYTES
            || regions.resident_bytes() <= allowed_bytes + self.budget_bytes / SLACK_DIVISOR
        {
            return;
        }
        regions.release_warm();
        let mut releases = 0;
        for (address, order) in buddy.free_blocks(rustix::param::page_size().ilog2()) {
            if regions.resident_bytes() <= allowed_bytes || releases == MAX_RELEASES_PER_TRIM {
                break;
            }
            // SAFETY: the block is free, and is aligned to its size, which is at least a page.
            releases += usize::from(unsafe { regions.release(address, 1 << order) });
        }
        space.untrimmed_bytes = 0;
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
        contain("freeing memory", || self.pool.free(self.address, self.len));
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
    fn free_regions_return_to_the_system() {
        let pool = Pool::new(10 * REGION_BYTES);
        let allocate_ten = || (0..10).map(|_| pool.allocate(REGION_BYTES).unwrap());
        let mut blocks: Vec<_> = allocate_ten().collect();
        blocks.iter_mut().for_each(|block| block.bytes_mut()[0] = 1);
        drop(blocks);

        let blocks: Vec<_> = allocate_ten().collect();
        let kept = blocks.iter().filter(|block| block.bytes()[0] == 1).count();
        assert_eq!(kept, crate::regions::WARM_REGIONS);
    }

    #[test]
    fn free_pages_between_blocks_return_when_a_charge_needs_the_room() {
        const BLOCK_BYTES: usize = 64 << 10;
        for (charged_bytes, most_kept) in [(0, 96), (3 << 20, 48)] {
            let pool = Pool::new(128 * BLOCK_BYTES);
            let allocate = |count| (0..count).map(|_| pool.allocate(BLOCK_BYTES).unwrap());
            let mut blocks: Vec<_> = allocate(128).collect();
            blocks.iter_mut().for_each(|it| it.bytes_mut().fill(1));
            let left: Vec<_> = blocks.into_iter().step_by(4).collect();
            let mut charge = pool.charge();
            charge.set(charged_bytes);

            let again: Vec<_> = allocate(96).collect();

            let kept = again.iter().filter(|it| it.bytes()[0] == 1).count();
            assert!(kept <= most_kept && kept > most_kept / 2, "{kept}");
            assert!(left.iter().all(|it| it.bytes() == [1; BLOCK_BYTES]));
        }
    }
}
