//! How fast a total has lately changed.

/// What is left of a weight after some time, if weights last for about `memory`.
pub(super) fn fading(elapsed: u64, memory: f64) -> f64 {
    (-(elapsed as f64) / memory).exp()
}

pub(super) type RecentRate = Rate<30_000>;

/// A mean in which the last `MEMORY_MS` count most.
#[derive(Clone, Copy)]
pub(super) struct Rate<const MEMORY_MS: u64> {
    at_ms: u64,
    total: u64,
    change: f64,
    span_ms: f64,
}

impl<const MEMORY_MS: u64> Rate<MEMORY_MS> {
    pub fn new(at_ms: u64, total: u64) -> Self {
        Self {
            at_ms,
            total,
            change: 0.0,
            span_ms: 0.0,
        }
    }

    /// Takes the total, and returns its change per second.
    pub fn note(&mut self, now_ms: u64, total: u64) -> f64 {
        let elapsed_ms = now_ms - self.at_ms;
        let kept = fading(elapsed_ms, MEMORY_MS as f64);
        self.change = kept * self.change + (i128::from(total) - i128::from(self.total)) as f64;
        self.span_ms = kept * self.span_ms + elapsed_ms as f64;
        (self.at_ms, self.total) = (now_ms, total);
        1000.0 * self.change / self.span_ms.max(1.0)
    }
}
