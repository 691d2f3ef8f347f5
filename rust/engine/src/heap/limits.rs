//! The size of the heap, and the lines that are drawn across it.

/// Where the old generation has a limit of its own, live data stays under this share of it.
/// The remainder takes what young collections promote.
const TENURED_SHARE: f64 = 0.88;

/// Above this share a concurrent collector is about to fail, whether the usage is live or not.
pub(super) const EMERGENCY_SHARE: f64 = 0.9;

/// The size of the JVM's heap.
#[derive(Clone, Copy, Debug)]
pub struct HeapLimits {
    /// The whole heap.
    pub max_bytes: u64,
    /// The most that long-lived objects can take: less than the whole on Serial and Parallel.
    pub tenured_max_bytes: u64,
}

impl HeapLimits {
    pub(super) fn share(self, share: f64) -> i64 {
        (self.max_bytes as f64 * share) as i64
    }

    /// Serial and Parallel fill the old generation with garbage by design. They never mark it on
    /// the side, and tell the truth in a full collection.
    pub(super) fn is_concurrent(self) -> bool {
        self.tenured_max_bytes >= self.max_bytes
    }

    /// The most live data that a spill threshold allows.
    pub(super) fn line_bytes(self, spill_share: f64) -> i64 {
        match self.share(spill_share) {
            line_bytes if self.is_concurrent() => line_bytes,
            line_bytes => line_bytes.min((self.tenured_max_bytes as f64 * TENURED_SHARE) as i64),
        }
    }
}
