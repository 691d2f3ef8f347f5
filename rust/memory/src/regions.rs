//! The mappings under a pool, and how much of them is resident.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use memmap2::{MmapMut, MmapRaw};
use rustix::param::page_size;

use crate::{Error, asan};

/// The unit in which memory is taken from the system: one huge page, where pages have 4 KiB.
pub(crate) const REGION_ORDER: u32 = 21;
pub(crate) const REGION_BYTES: usize = 1 << REGION_ORDER;
/// Regions are mapped many at a time, which keeps the process's count of mappings low.
const REGIONS_PER_ARENA: usize = 32;
/// Free regions that stay resident, so that a block which comes and goes does not fault each time.
pub(crate) const WARM_REGIONS: usize = 2;

/// Which pages of a region in use have gone back to the system.
type Holes = Box<[bool]>;

#[derive(Default)]
pub(crate) struct Regions {
    arenas: Vec<MmapRaw>,
    warm: Vec<u64>,
    cold: Vec<u64>,
    holes: BTreeMap<u64, Holes>,
    resident_bytes: usize,
}

impl Regions {
    /// No more than this is resident.
    pub(crate) fn resident_bytes(&self) -> usize {
        self.resident_bytes
    }

    pub(crate) fn take(&mut self) -> Result<u64, Error> {
        if let Some(region) = self.warm.pop() {
            return Ok(region);
        }
        if self.cold.is_empty() {
            self.map_arena()?;
        }
        self.resident_bytes += REGION_BYTES;
        Ok(self.cold.pop().expect("an arena has regions"))
    }

    /// # Safety
    /// No block may lie in the region.
    pub(crate) unsafe fn give_back(&mut self, region: u64) {
        if self.holes.contains_key(&region) {
            self.note_use(region, REGION_BYTES);
            self.holes.remove(&region);
            self.use_huge_pages(region, REGION_BYTES, true);
        } else if self.warm.len() < WARM_REGIONS {
            return self.warm.push(region);
        }
        // SAFETY: the caller's promise.
        unsafe { self.cool(region) };
    }

    pub(crate) fn release_warm(&mut self) {
        while let Some(region) = self.warm.pop() {
            // SAFETY: it has been given back.
            unsafe { self.cool(region) };
        }
    }

    /// Gives a part of a region back to the system. False if that had been done.
    ///
    /// # Safety
    /// The range must be whole pages, and no block may lie in it.
    pub(crate) unsafe fn release(&mut self, address: u64, len: usize) -> bool {
        let (region, pages) = locate(address, len);
        if !self.holes.contains_key(&region) {
            // The kernel would fill the holes again to make a huge page.
            self.use_huge_pages(region, REGION_BYTES, false);
        }
        let holes = (self.holes.entry(region))
            .or_insert_with(|| vec![false; REGION_BYTES / page_size()].into());
        let bytes = mark(&mut holes[pages], true);
        if bytes > 0 {
            self.resident_bytes -= bytes;
            // SAFETY: the caller's promise.
            unsafe { self.discard(address, len) };
        }
        bytes > 0
    }

    /// Notes that a range is about to be written.
    pub(crate) fn note_use(&mut self, address: u64, len: usize) {
        let (region, pages) = locate(address, len);
        if let Some(holes) = self.holes.get_mut(&region) {
            self.resident_bytes += mark(&mut holes[pages], false);
        }
    }

    fn map_arena(&mut self) -> Result<(), Error> {
        // The extra region leaves room to align the others.
        let len = (REGIONS_PER_ARENA + 1) * REGION_BYTES;
        let arena = MmapRaw::from(MmapMut::map_anon(len).map_err(Error::Memory)?);
        let start = arena.as_mut_ptr().expose_provenance();
        asan::set_accessible(start, len, false);
        let first = start.next_multiple_of(REGION_BYTES);
        let regions = (0..REGIONS_PER_ARENA).map(|i| (first + i * REGION_BYTES) as u64);
        self.cold.extend(regions.rev());
        self.arenas.push(arena);
        self.use_huge_pages(start as u64, len, true);
        Ok(())
    }

    /// # Safety
    /// No block may lie in the region.
    unsafe fn cool(&mut self, region: u64) {
        // SAFETY: the caller's promise, and a region is whole pages.
        unsafe { self.discard(region, REGION_BYTES) };
        self.resident_bytes -= REGION_BYTES;
        self.cold.push(region);
    }

    /// # Safety
    /// As for [`Self::release`].
    unsafe fn discard(&self, address: u64, len: usize) {
        let (arena, offset) = self.home_of(address);
        // SAFETY: the pages are free, so no reference sees their bytes turn to zero.
        if let Err(error) = unsafe { drop_pages(arena, offset, len) } {
            log::debug!("Free native memory stays resident: {error}");
        }
    }

    #[cfg(target_os = "linux")]
    fn use_huge_pages(&self, address: u64, len: usize, wanted: bool) {
        use memmap2::Advice::{HugePage, NoHugePage};
        let (arena, offset) = self.home_of(address);
        // With larger pages a huge one has 32 MiB or more, and would make free regions resident.
        let fits = page_size() == 4096;
        let advice = if wanted && fits { HugePage } else { NoHugePage };
        if let Err(error) = arena.advise_range(advice, offset, len) {
            log::debug!("Transparent huge pages are not available: {error}");
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn use_huge_pages(&self, _address: u64, _len: usize, _wanted: bool) {}

    fn home_of(&self, address: u64) -> (&MmapRaw, usize) {
        let home = self.arenas.iter().find_map(|arena| {
            let offset = (address as usize).checked_sub(arena.as_ptr().addr())?;
            (offset < arena.len()).then_some((arena, offset))
        });
        home.expect("every region lies in an arena")
    }
}

impl Drop for Regions {
    fn drop(&mut self) {
        for arena in &self.arenas {
            asan::set_accessible(arena.as_ptr().addr(), arena.len(), true);
        }
    }
}

/// Frees the pages' memory at once. They read as zeros afterwards.
///
/// # Safety
/// The range must be whole pages of the arena, and nothing may refer to it.
#[cfg(target_os = "linux")]
unsafe fn drop_pages(arena: &MmapRaw, offset: usize, len: usize) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe { arena.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, offset, len) }
}

/// On macOS, `MADV_DONTNEED` frees nothing, so new pages are mapped over the old ones.
#[cfg(not(target_os = "linux"))]
unsafe fn drop_pages(arena: &MmapRaw, offset: usize, len: usize) -> io::Result<()> {
    let start = arena.as_mut_ptr().wrapping_add(offset).cast();
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
    // SAFETY: the caller's promise. The arena still covers the range, and unmaps it in the end.
    match unsafe { libc::mmap(start, len, access, flags, -1, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// The region of a range, and the pages that it touches there.
fn locate(address: u64, len: usize) -> (u64, Range<usize>) {
    let offset = address as usize % REGION_BYTES;
    let pages = offset / page_size()..(offset + len).div_ceil(page_size());
    (address - offset as u64, pages)
}

/// Returns the size of the pages that this changed.
fn mark(pages: &mut [bool], is_hole: bool) -> usize {
    let changed = pages.iter().filter(|&&was| was != is_hole).count();
    pages.fill(is_hole);
    changed * page_size()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_small_block_makes_its_whole_page_resident_again() {
        let mut regions = Regions::default();
        let region = regions.take().unwrap();
        // SAFETY: the region has no blocks.
        unsafe { regions.release(region, REGION_BYTES) };
        assert_eq!(regions.resident_bytes(), 0);

        regions.note_use(region + 64, 64);

        assert_eq!(regions.resident_bytes(), page_size());
    }
}
