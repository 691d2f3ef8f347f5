//! Finds out whether other data that once cut the budget is still there.
//!
//! A collector with room to spare never looks at its old generation, so no reading would show that
//! the data has died. State is therefore let past the budget, slowly, until the collector does look.

const FIRST_WAIT_MS: u64 = 30_000;
const LONGEST_WAIT_MS: u64 = 3_600_000;
/// How long the extra room takes to reach its limit.
const RAMP_MS: f64 = 60_000.0;

pub(super) struct Probe {
    wait_ms: u64,
    starts_at_ms: u64,
}

impl Probe {
    pub fn new() -> Self {
        Self {
            wait_ms: FIRST_WAIT_MS,
            starts_at_ms: FIRST_WAIT_MS,
        }
    }

    /// Says that the estimate is fresh. While it stays `high`, probes come ever more seldom.
    pub fn answered(&mut self, high: bool, now_ms: u64) {
        if !high {
            self.wait_ms = FIRST_WAIT_MS;
        } else if now_ms > self.starts_at_ms {
            self.wait_ms = (4 * self.wait_ms).min(LONGEST_WAIT_MS);
        }
        self.starts_at_ms = now_ms + self.wait_ms;
    }

    /// How far state may pass the budget now.
    pub fn extra_bytes(&self, limit_bytes: i64, now_ms: u64) -> i64 {
        let progress = now_ms.saturating_sub(self.starts_at_ms) as f64 / RAMP_MS;
        (limit_bytes as f64 * progress.min(1.0)) as i64
    }
}
