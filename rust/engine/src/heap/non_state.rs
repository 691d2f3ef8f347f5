//! The first step: an estimate of the *non-state heap*, the live data that no hot table counts.
//!
//! [`LiveHeap`] has what the readings prove. The other parts each make up for one thing that they
//! fail to show in time, and name the scenario that needs them.

use super::collector::Reach;
use super::history::{History, Moment};
use super::limits::EMERGENCY_SHARE;
use super::live::LiveHeap;
use super::probe::Probe;
use super::unexplained_growth::UnexplainedGrowth;
use super::{Collection, Footprint, HeapLimits};

/// Until readings tell, it is at most this share of the heap. What is in use at the start may well
/// be the garbage of a failed attempt.
const INITIAL_SHARE: f64 = 0.15;
/// Once it has grown by this share of the heap, it may have died unseen.
const PROBE_SHARE: f64 = 0.1;
/// A probe lets live data reach this share of the heap, and waits while it is expected to grow by more
/// than the next.
const PROBED_SHARE: f64 = 0.85;
const CALM_GROWTH_SHARE: f64 = 1.0 / 64.0;
/// A rise that young collections show, and that is gone again within this time, was garbage.
const DOUBT_MS: u64 = 10_000;

pub(super) struct NonStateHeap {
    limits: HeapLimits,
    state: Footprint,
    /// Its markings are for a job whose own objects die old, and its emergency line for one that takes
    /// two fifths of the heap in five seconds.
    live: LiveHeap,

    /// For that job too, and for the recorded runs of it.
    growth: UnexplainedGrowth,
    /// For a notification that comes late, while state grows fast.
    history: History,
    /// For data that dies while no collector looks at it.
    probe: Probe,
    /// For two jobs on one full heap, where the garbage of one passes for live data with the other.
    doubted_until_ms: u64,
    lowest_bytes: i64,
    /// A marking has ended, and no usable reading has come since.
    old_marked: bool,
}

/// What a collection has shown.
#[derive(Clone, Copy)]
pub(super) struct Finding {
    pub moment: Moment,
    /// Whether it has accounted for the old generation.
    pub is_whole: bool,
    /// Growth that had been taken for live, and was not.
    pub refuted_bytes: i64,
}

impl NonStateHeap {
    pub fn new(limits: HeapLimits, used_bytes: u64) -> Self {
        let bytes = limits.share(INITIAL_SHARE).min(used_bytes as i64);
        Self {
            limits,
            state: Footprint::default(),
            live: LiveHeap::new(bytes as u64),
            history: History::new(),
            growth: UnexplainedGrowth::new(limits),
            probe: Probe::new(),
            doubted_until_ms: 0,
            lowest_bytes: bytes,
            old_marked: false,
        }
    }

    /// Negative if hot state is counted too high.
    pub fn bytes(&self) -> i64 {
        self.live.non_state_bytes(self.state.hot_bytes)
    }

    /// How much it is expected to grow before room could be made for that.
    pub fn lead_bytes(&self, now_ms: u64) -> i64 {
        self.growth.lead_bytes(now_ms)
    }

    /// How far state may pass its budget: enough to fill the old generation to where its collector
    /// has a look.
    pub fn probe_bytes(&self, budget_bytes: i64, line_bytes: i64, now_ms: u64) -> i64 {
        if !self.is_high() {
            return 0;
        }
        let full_bytes = match self.limits.is_concurrent() {
            true => self.limits.share(PROBED_SHARE),
            false => self.limits.tenured_max_bytes as i64 + self.limits.share(CALM_GROWTH_SHARE),
        };
        let limit_bytes = full_bytes.min(line_bytes / 4 * 5) - budget_bytes - self.bytes();
        self.probe.extra_bytes(limit_bytes.max(0), now_ms)
    }

    /// Takes what all state takes now, and all that it has ever let go of.
    pub fn note_state(&mut self, state: Footprint, dropped_bytes: u64, now_ms: u64) {
        let state_bytes = state.total_bytes();
        self.state = state;
        self.live.note_hot(state_bytes);
        self.history.note(Moment {
            at_ms: now_ms,
            state_bytes,
            dropped_bytes,
        });
    }

    /// Takes a reading from any moment.
    pub fn checked(&mut self, used_bytes: u64) {
        self.live.at_most(used_bytes, self.state.total_bytes());
    }

    /// Says that the collector is short of room, which is all that a probe could find out.
    pub fn end_probe(&mut self, now_ms: u64) {
        self.probe.answered(self.is_high(), now_ms);
    }

    /// Takes a collection. Live data is meant to stay under `line_bytes`.
    pub fn collected(
        &mut self,
        collection: Collection<'_>,
        line_bytes: i64,
        now_ms: u64,
    ) -> Finding {
        let moment = self.history.at(collection.ended_ms, now_ms);
        let mut finding = Finding {
            moment,
            is_whole: false,
            refuted_bytes: 0,
        };
        self.old_marked |= collection.old_marked;
        let Some(reach) = collection.reach(self.limits) else {
            return finding;
        };
        let (used_bytes, state_bytes) = (collection.used_bytes, moment.state_bytes);

        let fall_bytes = self.live.at_most(used_bytes, state_bytes);
        finding.refuted_bytes = self.growth.refuted(fall_bytes, moment.at_ms);
        if moment.at_ms < self.doubted_until_ms {
            finding.refuted_bytes = fall_bytes;
        }
        let earlier_bytes = self.bytes();
        if matches!(reach, Reach::Young | Reach::Whole) {
            let is_crowded = used_bytes as i64 > line_bytes;
            let grown_bytes = self.growth.collected(used_bytes, moment, is_crowded);
            self.live.presume(grown_bytes, state_bytes);
            self.live.at_most(used_bytes, state_bytes);
        }

        let is_concurrent = self.limits.is_concurrent();
        let old_marked = std::mem::take(&mut self.old_marked) && is_concurrent;
        finding.is_whole = (self.live).collected(reach, old_marked, used_bytes, state_bytes);
        if finding.is_whole {
            self.growth.settled();
        }
        let over_bytes = used_bytes as i64 - self.limits.share(EMERGENCY_SHARE);
        let is_emergency = reach == Reach::Young && is_concurrent && over_bytes > 0;
        if is_emergency {
            let believed_bytes = used_bytes.min((line_bytes + over_bytes) as u64);
            self.live.at_least(believed_bytes, state_bytes);
        }

        // A concurrent cycle's readings swing, and the budget must not swing with them.
        if reach == Reach::Young && self.bytes() > earlier_bytes {
            self.doubted_until_ms = moment.at_ms + DOUBT_MS;
        }

        self.lowest_bytes = self.lowest_bytes.min(self.bytes().max(0));
        let is_growing = self.lead_bytes(moment.at_ms) > self.limits.share(CALM_GROWTH_SHARE);
        if finding.is_whole || is_emergency || is_growing || !self.is_high() {
            self.end_probe(moment.at_ms);
        }
        finding
    }

    fn is_high(&self) -> bool {
        self.bytes() > self.lowest_bytes + self.limits.share(PROBE_SHARE)
    }
}
