//! The second step: the budget, from the room that the non-state heap leaves.
//!
//! It is cut fast, grows slowly, and stands still between the load and the spill threshold.

use super::{Cause, HeapLimits};

/// This share of the heap is left to state when the non-state heap reaches the spill threshold, so that
/// a job with little state keeps its speed.
const FLOOR_SHARE: f64 = 1.0 / 64.0;
/// The floor is gone when the non-state heap is this much higher. The excess may be state that has been
/// counted far too low, and only evicting all of it can tell.
const FLOOR_FADE_SHARE: f64 = 0.1;

const GROWTH_SHARE_PER_SECOND: f64 = 0.05;
/// The load trigger must hold this long before the budget grows. A concurrent cycle's reading
/// includes what was allocated during it, and so swings by more than the thresholds are apart.
const CALM_MS: u64 = 5000;

/// A sign of GC pressure takes this share of the heap from state, but leaves live data above
/// `GC_PRESSURE_LINE` of what the spill threshold allows. Under that, it has another cause.
const GC_PRESSURE_CUT_SHARE: f64 = 0.05;
const GC_PRESSURE_LINE: f64 = 0.8;

/// The heap at one moment, in bytes.
#[derive(Clone, Copy)]
pub(super) struct Occupancy {
    /// The most live data that the spill threshold allows.
    pub spill_line: i64,
    pub load_line: i64,
    pub hot: i64,
    pub non_state: i64,
    /// What the non-state heap is about to grow by.
    pub lead: i64,
}

impl Occupancy {
    pub fn live(self) -> i64 {
        (self.hot + self.non_state).max(0)
    }

    /// What the usage trigger leaves to state.
    pub fn ceiling(self) -> i64 {
        self.spill_line - self.non_state - self.lead
    }
}

pub(super) struct Level {
    limits: HeapLimits,
    /// What the cuts so far have left. The budget is lower while the usage trigger says so.
    bytes: i64,
    /// The cut, other than for usage, that it has not yet grown back from.
    pub cut: Option<Cause>,
    grows_from_ms: u64,
    grown_at_ms: u64,
}

impl Level {
    pub fn new(limits: HeapLimits) -> Self {
        Self {
            limits,
            bytes: limits.share(1.0),
            cut: None,
            grows_from_ms: 0,
            grown_at_ms: 0,
        }
    }

    pub fn budget_bytes(&self, heap: Occupancy) -> i64 {
        let excess_bytes = (heap.non_state - heap.spill_line) as f64;
        let faded = (excess_bytes / self.limits.share(FLOOR_FADE_SHARE) as f64).clamp(0.0, 1.0);
        (self.bytes.min(heap.ceiling())).max(self.limits.share(FLOOR_SHARE * (1.0 - faded)))
    }

    /// The usage trigger. A ceiling that state has not reached leaves no trace when it rises again,
    /// and nor does the cut ahead of unexplained growth.
    pub fn follow_usage(&mut self, heap: Occupancy) {
        let room_bytes = heap.spill_line - heap.non_state;
        if room_bytes <= self.bytes {
            self.cut = None;
            if room_bytes < heap.hot {
                self.cut_to(room_bytes);
            }
        }
    }

    /// The GC-time trigger.
    pub fn cut_for_gc_time(&mut self, heap: Occupancy, cause: Cause) {
        self.cut = Some(cause);
        self.cut_to(self.bytes.min(heap.hot) / 4 * 3);
    }

    pub fn cut_for_gc_pressure(&mut self, heap: Occupancy, cause: Cause) {
        // Lower than the load threshold, the cut would be undone at once.
        let lowest_live_bytes = ((heap.spill_line as f64 * GC_PRESSURE_LINE) as i64)
            .max(heap.load_line + self.limits.share(FLOOR_SHARE));
        let wanted_bytes = (heap.hot - self.limits.share(GC_PRESSURE_CUT_SHARE))
            .max(lowest_live_bytes - heap.non_state);
        if wanted_bytes < heap.hot.min(self.bytes) {
            self.cut = Some(cause);
            self.cut_to(wanted_bytes);
        }
    }

    /// Takes back a cut for growth that has turned out to be garbage.
    pub fn undo_cut(&mut self, bytes: i64) {
        if self.cut.is_none() {
            self.bytes = (self.bytes + bytes).min(self.limits.share(1.0));
        }
    }

    /// The load trigger, which holds while the heap `is_relaxed`.
    pub fn grow(&mut self, heap: Occupancy, is_relaxed: bool, now_ms: u64) {
        let elapsed_ms = now_ms.saturating_sub(self.grown_at_ms).min(1000);
        self.grown_at_ms = self.grown_at_ms.max(now_ms);
        if !is_relaxed {
            self.grows_from_ms = now_ms + CALM_MS;
        } else if now_ms >= self.grows_from_ms && self.bytes < heap.ceiling() {
            self.bytes += (self.limits).share(GROWTH_SHARE_PER_SECOND * elapsed_ms as f64 / 1000.0);
        }
    }

    fn cut_to(&mut self, bytes: i64) {
        self.bytes = bytes.max(self.limits.share(FLOOR_SHARE));
    }
}
