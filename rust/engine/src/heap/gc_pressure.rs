//! Signs that the collector is short of room, whatever the usage says. A mean pause hides them:
//! young collections dilute it, and ZGC and Shenandoah starve threads without pausing.

use super::collector::{Collection, Reach};
use super::{Cause, HeapLimits};

/// The share of pauses is taken over at least this long, and a sign is reported at most this often,
/// so that the answer to the last one can take effect.
const WINDOW_MS: u64 = 3000;
const MAX_PAUSE_PERCENT: u64 = 30;
/// Collections in a window that a large object may set off.
const MAX_HUMONGOUS: u32 = 5;
/// The weight of the latest pause in the mean and the variance.
const PAUSE_WEIGHT: f64 = 1.0 / 8.0;

/// The recent pauses' mean and variance.
#[derive(Default)]
struct PauseStats {
    mean_ms: f64,
    variance: f64,
}

impl PauseStats {
    /// Takes a pause. If it is a long one, returns what to fear of the next: two deviations more
    /// than the mean. One outlier alone gives less than its own length.
    fn add(&mut self, pause_ms: u64) -> Option<u64> {
        let excess_ms = pause_ms as f64 - self.mean_ms;
        self.mean_ms += PAUSE_WEIGHT * excess_ms;
        self.variance = (1.0 - PAUSE_WEIGHT) * (self.variance + PAUSE_WEIGHT * excess_ms.powi(2));
        (excess_ms > 0.0).then(|| (self.mean_ms + 2.0 * self.variance.sqrt()) as u64)
    }
}

#[derive(Default)]
pub(super) struct GcPressure {
    pauses: PauseStats,
    window_from_ms: u64,
    paused_ms: u64,
    humongous: u32,
    quiet_from_ms: u64,
    last_was_full: bool,
}

impl GcPressure {
    /// Takes a collection, and returns a sign that calls for less state.
    pub fn collected(
        &mut self,
        collection: Collection<'_>,
        limits: HeapLimits,
        max_pause_ms: u64,
        now_ms: u64,
    ) -> Option<Cause> {
        if collection.was_requested() {
            return None;
        }
        let pause_ms = collection.pause_ms();
        self.paused_ms += pause_ms;
        let feared_ms = self.pauses.add(pause_ms);
        let window_ms = now_ms.saturating_sub(self.window_from_ms);
        self.humongous += u32::from(collection.cause == "G1 Humongous Allocation");
        let (mut percent, mut humongous) = (0, 0);
        if window_ms >= WINDOW_MS {
            percent = 100 * std::mem::take(&mut self.paused_ms) / window_ms;
            humongous = std::mem::take(&mut self.humongous);
            self.window_from_ms = now_ms;
        }
        // Serial and Parallel need a full collection now and then, but not in place of young ones.
        let is_full = collection.reach(limits) == Some(Reach::Whole);
        let follows_full = std::mem::replace(&mut self.last_was_full, is_full);
        let fell_back = is_full && (limits.is_concurrent() || follows_full);
        let sign = if pause_ms > max_pause_ms {
            Cause::LongPause { pause_ms }
        } else if fell_back || collection.ends_a_stall() {
            Cause::Stall
        } else if percent > MAX_PAUSE_PERCENT {
            Cause::PauseShare { percent }
        } else if feared_ms > Some(max_pause_ms) {
            Cause::ErraticPauses
        } else if humongous > MAX_HUMONGOUS {
            Cause::LargeObjects
        } else {
            return None;
        };
        self.has_passed(now_ms).then(|| {
            self.quiet_from_ms = now_ms + WINDOW_MS;
            sign
        })
    }

    /// True unless a sign has just been reported.
    pub fn has_passed(&self, now_ms: u64) -> bool {
        now_ms >= self.quiet_from_ms
    }
}
