//! Space in a few large spill files, handed out as immutable blocks.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use slab::Slab;

use crate::Error;
use crate::buddy::{Buddy, order_for};
use crate::spill_file::SpillFile;

/// A file holds up to 1 GiB. An address is the file's number followed by this many offset bits.
const FILE_ORDER: u32 = 30;
const PAGE_ORDER: u32 = 12;
/// Freed blocks up to this size wait for reuse, which spares a hole punch and new page faults.
const MAX_SPARE_ORDER: u32 = 16;
const MAX_SPARE_BLOCKS: usize = 64;

/// A limit on the bytes that several spill spaces hold together.
#[derive(Clone)]
pub struct DiskQuota {
    /// Shared by every space that counts against the limit.
    pub used_bytes: Arc<AtomicU64>,
    /// A write that would pass this is refused.
    pub limit_bytes: u64,
}

impl DiskQuota {
    /// A quota of its own, shared with nothing.
    pub fn new(limit_bytes: u64) -> Self {
        Self {
            used_bytes: Arc::default(),
            limit_bytes,
        }
    }

    fn take(&self, bytes: u64) -> Result<(), Error> {
        let limit_bytes = self.limit_bytes;
        if self.used_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > limit_bytes {
            self.give_back(bytes);
            return Err(Error::Quota { limit_bytes });
        }
        Ok(())
    }

    fn give_back(&self, bytes: u64) {
        self.used_bytes.fetch_sub(bytes, Ordering::Relaxed);
    }
}

/// The spill files of one store. A file is created when needed and deleted when it is empty.
pub struct SpillSpace {
    quota: DiskQuota,
    used_bytes: AtomicU64,
    files: Mutex<Files>,
}

struct Files {
    dirs: Vec<PathBuf>,
    next_dir: usize,
    open: Slab<Arc<SpillFile>>,
    buddy: Buddy,
    /// Freed blocks, as address and order, that the allocator still counts as taken.
    spare: VecDeque<(u64, u32)>,
    live_blocks: u64,
}

impl SpillSpace {
    /// New files take the directories in turn. Fails unless a file can be made in each of them.
    ///
    /// # Panics
    /// If `dirs` is empty.
    pub fn new(dirs: Vec<PathBuf>, quota: DiskQuota) -> Result<Arc<Self>, Error> {
        assert!(!dirs.is_empty(), "spill files need a directory");
        for dir in &dirs {
            SpillFile::create(dir, 1 << PAGE_ORDER)?;
        }
        Ok(Arc::new(Self {
            quota,
            used_bytes: AtomicU64::new(0),
            files: Mutex::new(Files {
                dirs,
                next_dir: 0,
                open: Slab::new(),
                buddy: Buddy::new(FILE_ORDER),
                spare: VecDeque::new(),
                live_blocks: 0,
            }),
        }))
    }

    /// The size of all live blocks.
    pub fn used_bytes(&self) -> u64 {
        self.used_bytes.load(Ordering::Relaxed)
    }

    /// Copies `bytes` to a file. On failure nothing stays allocated.
    pub fn write(self: &Arc<Self>, bytes: &[u8]) -> Result<FileBlock, Error> {
        let (len, limit) = (bytes.len(), 1 << FILE_ORDER);
        if len > limit {
            return Err(Error::TooLarge { len, limit });
        }
        self.quota.take(len as u64)?;
        let allocated = self.files.lock().allocate(order_for(len));
        let (file, address) = allocated.inspect_err(|_| self.quota.give_back(len as u64))?;
        self.used_bytes.fetch_add(len as u64, Ordering::Relaxed);
        let block = FileBlock {
            file,
            address,
            len,
            space: Arc::clone(self),
        };
        block.file.write(offset_of(address), bytes)?;
        Ok(block)
    }
}

impl Files {
    fn allocate(&mut self, order: u32) -> Result<(Arc<SpillFile>, u64), Error> {
        let reusable = self.spare.iter().rposition(|spare| spare.1 == order);
        let address = match reusable.and_then(|position| self.spare.remove(position)) {
            Some((address, _)) => address,
            None => self.buddy.allocate(order, || {
                let file = SpillFile::create(&self.dirs[self.next_dir], 1 << FILE_ORDER)?;
                self.next_dir = (self.next_dir + 1) % self.dirs.len();
                Ok((self.open.insert(Arc::new(file)) as u64) << FILE_ORDER)
            })?,
        };
        self.live_blocks += 1;
        Ok((Arc::clone(&self.open[file_of(address)]), address))
    }

    fn free(&mut self, address: u64, order: u32) {
        self.live_blocks -= 1;
        if order <= MAX_SPARE_ORDER {
            self.spare.push_back((address, order));
        } else {
            self.release(address, order);
        }
        let keep = MAX_SPARE_BLOCKS.min(self.live_blocks as usize);
        while self.spare.len() > keep
            && let Some((address, order)) = self.spare.pop_front()
        {
            self.release(address, order);
        }
    }

    fn release(&mut self, address: u64, order: u32) {
        let (_, merged_order) = self.buddy.free(address, order);
        if merged_order == FILE_ORDER {
            self.open.remove(file_of(address));
        } else if merged_order >= PAGE_ORDER {
            // A block smaller than a page frees its page only together with its neighbours.
            let len = 1 << order.max(PAGE_ORDER);
            self.open[file_of(address)].punch(offset_of(address) & !(len - 1), len);
        }
    }
}

fn file_of(address: u64) -> usize {
    (address >> FILE_ORDER) as usize
}

fn offset_of(address: u64) -> u64 {
    address & ((1 << FILE_ORDER) - 1)
}

/// Bytes in a spill file. They never change, and their space is reused only after the drop.
pub struct FileBlock {
    file: Arc<SpillFile>,
    address: u64,
    len: usize,
    space: Arc<SpillSpace>,
}

impl FileBlock {
    /// The bytes, through the mapping: for reading a record or two.
    #[inline]
    pub fn mapped(&self) -> &[u8] {
        // SAFETY: `SpillSpace::write` returns a block only after writing all of it, and its range
        // is written or punched again only after this block's drop.
        unsafe { self.file.mapped(offset_of(self.address), self.len) }
    }

    /// A copy of the bytes, through `pread`: for scans, which would fault page by page.
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.len];
        self.file.read(offset_of(self.address), &mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for FileBlock {
    fn drop(&mut self) {
        let space = &self.space;
        space.files.lock().free(self.address, order_for(self.len));
        space
            .used_bytes
            .fetch_sub(self.len as u64, Ordering::Relaxed);
        space.quota.give_back(self.len as u64);
    }
}
