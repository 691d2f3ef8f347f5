//! What the spill spaces of one process have in common.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::{Error, Total};

/// What several spill spaces use together, and what they have been warned of.
#[derive(Default)]
pub struct DiskUsage {
    used_bytes: AtomicU64,
    pub(crate) unwritten: Total,
    nearly_full: AtomicBool,
    dirs_in_memory: Mutex<BTreeSet<PathBuf>>,
}

impl DiskUsage {
    /// The disk space that counts against quotas.
    pub fn used_bytes(&self) -> u64 {
        self.used_bytes.load(Ordering::Relaxed)
    }

    pub(crate) fn report_dir_in_memory(&self, dir: &Path) {
        if self.dirs_in_memory.lock().insert(dir.to_owned()) {
            log::warn!(
                "{} is on tmpfs or ramfs, so spill files there take memory that no budget counts. \
                 Point state.backend.spillable.dirs at a disk.",
                dir.display()
            );
        }
    }
}

/// A limit on the bytes that several spill spaces hold together.
#[derive(Clone)]
pub struct DiskQuota {
    /// Shared by every space that counts against the limit.
    pub usage: Arc<DiskUsage>,
    /// A write that would pass this is refused.
    pub limit_bytes: u64,
}

impl DiskQuota {
    /// A quota of its own, shared with nothing.
    pub fn new(limit_bytes: u64) -> Self {
        Self {
            usage: Arc::default(),
            limit_bytes,
        }
    }

    pub(crate) fn take(&self, bytes: u64) -> Result<(), Error> {
        let (usage, limit_bytes) = (&self.usage, self.limit_bytes);
        let add = |used: u64| Some(used + bytes).filter(|&sum| sum <= limit_bytes);
        let taken = usage
            .used_bytes
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        let used_bytes = bytes + taken.map_err(|_| Error::Quota { limit_bytes })?;
        if used_bytes >= self.percent(80) && !usage.nearly_full.swap(true, Ordering::Relaxed) {
            log::warn!(
                "Spill files have reached 80% of state.backend.spillable.disk-quota ({used_bytes} \
                 of {limit_bytes} bytes), and tasks fail at 100%. Raise the quota, or give the \
                 job more managed memory or more TaskManagers."
            );
        }
        Ok(())
    }

    /// For space that is taken already, whatever the limit says.
    pub(crate) fn overdraw(&self, bytes: u64) {
        self.usage.used_bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    pub(crate) fn give_back(&self, bytes: u64) {
        let used_bytes = self.usage.used_bytes.fetch_sub(bytes, Ordering::Relaxed) - bytes;
        // The gap keeps usage that hovers at the mark from warning again and again. A job without
        // a quota has no say in the warnings of one that has.
        if used_bytes < self.percent(70) && self.limit_bytes < i64::MAX as u64 {
            self.usage.nearly_full.store(false, Ordering::Relaxed);
        }
    }

    fn percent(&self, percent: u128) -> u64 {
        (u128::from(self.limit_bytes) * percent / 100) as u64
    }
}
