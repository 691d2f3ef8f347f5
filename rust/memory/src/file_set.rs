//! The accounts of the files in one directory: what is taken, what is spare and what is free.
//!
//! A freed block is first *spare*. It still has its disk space and its pages, which makes it the
//! cheapest block to reuse. Only spare blocks beyond an allowance go back to the file system.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use slab::Slab;

use crate::buddy::Buddy;
use crate::spill_file::SpillFile;
use crate::{Error, SpillOptions};

/// A file holds up to 1 GiB. An address is the file's number followed by this many offset bits.
pub(crate) const FILE_ORDER: u32 = 30;
/// A block smaller than a page has no disk space of its own to give back.
const PAGE_ORDER: u32 = 12;
const MIN_SPARE_ALLOWANCE_BYTES: u64 = 4 << 20;
/// A hole blocks writes to its file while it is punched, so none is longer than this.
const MAX_HOLE_BYTES: u64 = 1 << 20;

/// Adjacent spare blocks that have been set aside for punching.
pub(crate) struct Hole {
    file: Arc<SpillFile>,
    address: u64,
    order: u32,
    blocks: u64,
}

impl Hole {
    /// False if the file system has kept the space.
    pub(crate) fn punch(&self) -> bool {
        (self.file).punch(offset_of(self.address), self.blocks << self.order)
    }
}

struct OpenFile {
    file: Arc<SpillFile>,
    live_blocks: u64,
    footprint: Footprint,
}

/// The disk space that a file may take.
#[derive(Clone, Copy, Default)]
struct Footprint {
    /// Every block that the allocator counts as taken, spare ones too.
    taken_bytes: u64,
    /// No block has ever reached beyond this.
    end: u64,
    /// A hole has been refused, so that freed space may stay on the disk.
    is_solid: bool,
}

impl Footprint {
    fn bytes(self) -> u64 {
        if self.is_solid {
            self.end
        } else {
            self.taken_bytes
        }
    }
}

pub(crate) struct FileSet {
    dir: PathBuf,
    options: SpillOptions,
    mapping_has_failed: Arc<AtomicBool>,
    /// What the quota is charged: the footprints of the open files.
    charged_bytes: u64,
    open: Slab<OpenFile>,
    buddy: Buddy,
    /// Addresses by order.
    spare: Vec<BTreeSet<u64>>,
    spare_bytes: u64,
    live_bytes: u64,
    /// Empty files. Closing one frees all its pages, which takes long.
    emptied: Vec<Arc<SpillFile>>,
}

impl FileSet {
    pub(crate) fn new(
        dir: PathBuf,
        options: SpillOptions,
        mapping_has_failed: Arc<AtomicBool>,
    ) -> Self {
        Self {
            dir,
            options,
            mapping_has_failed,
            charged_bytes: 0,
            open: Slab::new(),
            buddy: Buddy::new(FILE_ORDER),
            spare: vec![BTreeSet::new(); FILE_ORDER as usize + 1],
            spare_bytes: 0,
            live_bytes: 0,
            emptied: Vec::new(),
        }
    }

    pub(crate) fn allocate(&mut self, order: u32) -> Result<(Arc<SpillFile>, u64), Error> {
        let address = match self.spare[order as usize].pop_first() {
            Some(address) => {
                self.spare_bytes -= 1 << order;
                address
            }
            None => self.allocate_new(order)?,
        };
        self.live_bytes += 1 << order;
        let home = &mut self.open[file_of(address)];
        home.live_blocks += 1;
        Ok((Arc::clone(&home.file), address))
    }

    pub(crate) fn free(&mut self, address: u64, order: u32) {
        self.live_bytes -= 1 << order;
        let home = &mut self.open[file_of(address)];
        home.live_blocks -= 1;
        let emptied = home.live_blocks == 0;
        if order < PAGE_ORDER || emptied {
            self.release(address, order);
        } else {
            self.spare[order as usize].insert(address);
            self.spare_bytes += 1 << order;
        }
        if emptied {
            self.release_spares_in(file_of(address));
        }
    }

    /// True if there is disk space to give back.
    pub(crate) fn needs_trimming(&self) -> bool {
        self.has_excess() || !self.emptied.is_empty()
    }

    pub(crate) fn files(&self) -> Vec<Arc<SpillFile>> {
        let open = self.open.iter().map(|(_, open)| &open.file);
        open.chain(&self.emptied).cloned().collect()
    }

    pub(crate) fn take_emptied(&mut self) -> Vec<Arc<SpillFile>> {
        std::mem::take(&mut self.emptied)
    }

    /// The next hole to punch. Its blocks are not reused before [`Self::punched`].
    pub(crate) fn next_hole(&mut self) -> Option<Hole> {
        self.has_excess().then(|| self.take_hole())?
    }

    pub(crate) fn punched(&mut self, hole: Hole, is_freed: bool) {
        let footprint = &mut self.open[file_of(hole.address)].footprint;
        let before = footprint.bytes();
        footprint.is_solid |= !is_freed;
        self.options.quota.overdraw(footprint.bytes() - before);
        self.charged_bytes += footprint.bytes() - before;
        (0..hole.blocks).for_each(|i| self.release(hole.address + (i << hole.order), hole.order));
    }

    fn has_excess(&self) -> bool {
        self.spare_bytes > MIN_SPARE_ALLOWANCE_BYTES + self.live_bytes / 8
    }

    /// Takes from the end of the files, since reuse takes from their start.
    fn take_hole(&mut self) -> Option<Hole> {
        let order = (PAGE_ORDER..=FILE_ORDER)
            .max_by_key(|&order| self.spare[order as usize].len() << order)?;
        let spare = &mut self.spare[order as usize];
        let (mut address, mut blocks) = (spare.pop_last()?, 1);
        while blocks << order < MAX_HOLE_BYTES
            && offset_of(address) > 0
            && spare.remove(&(address - (1 << order)))
        {
            address -= 1 << order;
            blocks += 1;
        }
        self.spare_bytes -= blocks << order;
        let file = Arc::clone(&self.open[file_of(address)].file);
        Some(Hole {
            file,
            address,
            order,
            blocks,
        })
    }

    fn allocate_new(&mut self, order: u32) -> Result<u64, Error> {
        loop {
            let address = self.buddy.allocate(order, || {
                let file = SpillFile::create(&self.options, &self.dir, &self.mapping_has_failed)?;
                let number = self.open.insert(OpenFile {
                    file: Arc::new(file),
                    live_blocks: 0,
                    footprint: Footprint::default(),
                });
                Ok::<_, Error>((number as u64) << FILE_ORDER)
            })?;
            let Err(over_quota) = self.charge_for(address, order) else {
                return Ok(address);
            };
            if self.buddy.free(address, order).is_some() {
                self.open.remove(file_of(address));
            }
            let hole = self.take_hole().ok_or(over_quota)?;
            let is_freed = hole.punch();
            self.punched(hole, is_freed);
        }
    }

    fn charge_for(&mut self, address: u64, order: u32) -> Result<(), Error> {
        let footprint = &mut self.open[file_of(address)].footprint;
        let grown = Footprint {
            taken_bytes: footprint.taken_bytes + (1 << order),
            end: footprint.end.max(offset_of(address) + (1 << order)),
            ..*footprint
        };
        let bytes = grown.bytes() - footprint.bytes();
        if bytes > 0 {
            self.options.quota.take(bytes)?;
        }
        (*footprint, self.charged_bytes) = (grown, self.charged_bytes + bytes);
        Ok(())
    }

    /// A file without live blocks is deleted, which beats punching it block by block.
    fn release_spares_in(&mut self, file: usize) {
        let start = (file as u64) << FILE_ORDER;
        for order in PAGE_ORDER..=FILE_ORDER {
            let spare = &mut self.spare[order as usize];
            let inside: Vec<_> = spare
                .extract_if(start..start + (1 << FILE_ORDER), |_| true)
                .collect();
            self.spare_bytes -= (inside.len() as u64) << order;
            inside
                .into_iter()
                .for_each(|address| self.release(address, order));
        }
    }

    fn release(&mut self, address: u64, order: u32) {
        let footprint = &mut self.open[file_of(address)].footprint;
        let before = footprint.bytes();
        footprint.taken_bytes -= 1 << order;
        let left_bytes = footprint.bytes();
        self.refund(before - left_bytes);
        if self.buddy.free(address, order).is_some() {
            self.refund(left_bytes);
            let OpenFile { file, .. } = self.open.remove(file_of(address));
            file.unlink();
            self.emptied.push(file);
        }
    }

    fn refund(&mut self, bytes: u64) {
        self.charged_bytes -= bytes;
        self.options.quota.give_back(bytes);
    }
}

impl Drop for FileSet {
    /// Something is left only after a panic, but the quota outlives this set.
    fn drop(&mut self) {
        self.refund(self.charged_bytes);
    }
}

fn file_of(address: u64) -> usize {
    (address >> FILE_ORDER) as usize
}

pub(crate) fn offset_of(address: u64) -> u64 {
    address & ((1 << FILE_ORDER) - 1)
}
