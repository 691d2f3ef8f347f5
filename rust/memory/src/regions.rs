//! The mappings under a pool, and how much of them is resident.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::Range;

use memmap2::{MmapMut, MmapRaw, UncheckedAdvice};

use crate::{Error, asan};

/// A region is one transparent huge page, the unit in which memory is taken from the system.
pub(crate) const REGION_ORDER: u32 = 21;
pub(crate) const REGION_BYTES: usize = 1 << REGION_ORDER;
/// Regions are mapped many at a time, which keeps the process's count of mappings low.
const REGIONS_PER_ARENA: usize = 32;
/// Free regions that stay resident, so that a block which comes and goes does not fault each time.
pub(crate) const WARM_REGIONS: usize = 2;
/// No system has smaller pages.
const GRAIN_BYTES: usize = 4096;

/// Which grains of a region in use have gone back to the system.
type Holes = [bool; REGION_BYTES / GRAIN_BYTES];

#[derive(Default)]
pub(crate) struct Regions {
    arenas: Vec<MmapRaw>,
    warm: Vec<u64>,
    cold: Vec<u64>,
    holes: BTreeMap<u64, Box<Holes>>,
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
        let (region, grains) = locate(address, len);
        if !self.holes.contains_key(&region) {
            // The kernel would fill the holes again to make a huge page.
            self.use_huge_pages(region, REGION_BYTES, false);
        }
        let holes = self.holes.entry(region);
        let bytes = mark(
            &mut holes.or_insert_with(|| Box::new([false; _]))[grains],
            true,
        );
        if bytes > 0 {
            self.resident_bytes -= bytes;
            // SAFETY: the caller's promise.
            unsafe { self.discard(address, len) };
        }
        bytes > 0
    }

    /// Books that a range is about to be written.
    pub(crate) fn note_use(&mut self, address: u64, len: usize) {
        let (region, grains) = locate(address, len);
        if let Some(holes) = self.holes.get_mut(&region) {
            self.resident_bytes += mark(&mut holes[grains], false);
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
        let advised =
            unsafe { arena.unchecked_advise_range(UncheckedAdvice::DontNeed, offset, len) };
        if let Err(error) = advised {
            log::debug!("Free native memory stays resident: {error}");
        }
    }

    #[cfg(target_os = "linux")]
    fn use_huge_pages(&self, address: u64, len: usize, wanted: bool) {
        use memmap2::Advice::{HugePage, NoHugePage};
        let (arena, offset) = self.home_of(address);
        let advice = if wanted { HugePage } else { NoHugePage };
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

/// The region of a range, and the grains that it touches there.
fn locate(address: u64, len: usize) -> (u64, Range<usize>) {
    let offset = address as usize % REGION_BYTES;
    let grains = offset / GRAIN_BYTES..(offset + len).div_ceil(GRAIN_BYTES);
    (address - offset as u64, grains)
}

/// Returns the size of the grains that this changed.
fn mark(grains: &mut [bool], is_hole: bool) -> usize {
    let changed = grains.iter().filter(|&&was| was != is_hole).count();
    grains.fill(is_hole);
    changed * GRAIN_BYTES
}
