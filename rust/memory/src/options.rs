use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use crate::{Disk, DiskQuota, LocalDisk};

/// How single records are read from spill files. Scans always use `pread`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAccess {
    /// Through a read-only mapping, while they are in the page cache. That is the faster, but a
    /// device's error ends the process unless a [`BusErrorGuard`](crate::BusErrorGuard) exists.
    Mapped,
    /// With `pread`. No file is mapped.
    Pread,
}

/// Where and how a spill space keeps its files.
#[derive(Clone)]
pub struct SpillOptions {
    /// Blocks are spread over these. There must be at least one.
    pub dirs: Vec<PathBuf>,
    /// The limit on disk space, and the spaces that share it.
    pub quota: DiskQuota,
    /// How records are read.
    pub access: FileAccess,
    /// About how much all spaces under the quota may leave in dirty pages. Write-back starts at
    /// a quarter of this. Writers slow down from half of it on, and wait for the disk at all of it.
    pub max_unwritten_bytes: usize,
    /// Whether threads of its own start reads and do writes. On one core they would only cost time.
    pub has_helpers: bool,
    /// The file system.
    pub disk: Arc<dyn Disk>,
}

impl SpillOptions {
    /// Mapped files on the local disk.
    pub fn new(dirs: Vec<PathBuf>, quota: DiskQuota) -> Self {
        Self {
            dirs,
            quota,
            access: FileAccess::Mapped,
            max_unwritten_bytes: 512 << 20,
            has_helpers: thread::available_parallelism().is_ok_and(|cores| cores.get() > 1),
            disk: Arc::new(LocalDisk),
        }
    }
}
