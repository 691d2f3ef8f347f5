//! Space in a few large spill files, handed out as immutable blocks.
#![allow(unsafe_code)]

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{ptr, slice};

use parking_lot::Mutex;

use crate::buddy::order_for;
use crate::file_set::{FILE_ORDER, FileSet, offset_of};
use crate::spill_file::{self, SpillFile};
use crate::trimmer::Trimmer;
use crate::{DiskQuota, Error};

/// The spill files of one store. A file is created when needed and deleted when it is empty.
pub struct SpillSpace {
    used_bytes: AtomicU64,
    files: Arc<Mutex<FileSet>>,
    trimmer: Trimmer,
}

impl SpillSpace {
    /// New files take the directories in turn. Fails unless a file can be made in each of them.
    /// Spill files that killed processes left there are deleted.
    ///
    /// # Panics
    /// If `dirs` is empty.
    pub fn new(dirs: Vec<PathBuf>, quota: DiskQuota) -> Result<Arc<Self>, Error> {
        assert!(!dirs.is_empty(), "spill files need a directory");
        for dir in &dirs {
            spill_file::remove_orphans(dir);
            SpillFile::create(dir, 1)?;
        }
        Ok(Arc::new(Self {
            used_bytes: AtomicU64::new(0),
            files: Arc::new(Mutex::new(FileSet::new(dirs, quota))),
            trimmer: Trimmer::default(),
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
        let (file, address) = self.files.lock().allocate(order_for(len))?;
        self.used_bytes.fetch_add(len as u64, Ordering::Relaxed);
        let lease = Lease {
            file,
            address,
            len,
            space: Arc::clone(self),
        };
        lease.file.write(offset_of(address), bytes)?;
        let start = lease.file.mapped_at() + offset_of(address) as usize;
        Ok(FileBlock {
            start,
            len,
            lease: Arc::new(lease),
        })
    }

    fn free(&self, address: u64, len: usize) {
        self.used_bytes.fetch_sub(len as u64, Ordering::Relaxed);
        let mut files = self.files.lock();
        files.free(address, order_for(len));
        let needs_trimming = files.needs_trimming();
        drop(files);
        if needs_trimming {
            self.trimmer.wake(&self.files);
        }
    }
}

/// Bytes in a spill file. They never change, and their space is reused only after the last clone
/// has been dropped.
#[derive(Clone)]
pub struct FileBlock {
    /// Where the bytes are mapped. It is kept here so that a read follows no other pointer.
    start: usize,
    len: usize,
    lease: Arc<Lease>,
}

impl FileBlock {
    /// The bytes, through the mapping: for reading a record or two.
    #[inline]
    pub fn mapped(&self) -> &[u8] {
        // SAFETY: `SpillSpace::write` returns a block only after writing all of it. The lease keeps
        // the file mapped, and keeps the range from being written or punched again.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(self.start), self.len) }
    }

    /// A copy of the bytes, through `pread`: for scans, which would fault page by page.
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.len];
        self.lease
            .file
            .read(offset_of(self.lease.address), &mut bytes)?;
        Ok(bytes)
    }
}

struct Lease {
    file: Arc<SpillFile>,
    address: u64,
    len: usize,
    space: Arc<SpillSpace>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.space.free(self.address, self.len);
    }
}
