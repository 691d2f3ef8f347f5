use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Error;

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

    pub(crate) fn take(&self, bytes: u64) -> Result<(), Error> {
        let limit_bytes = self.limit_bytes;
        if self.used_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > limit_bytes {
            self.give_back(bytes);
            return Err(Error::Quota { limit_bytes });
        }
        Ok(())
    }

    pub(crate) fn give_back(&self, bytes: u64) {
        self.used_bytes.fetch_sub(bytes, Ordering::Relaxed);
    }
}
