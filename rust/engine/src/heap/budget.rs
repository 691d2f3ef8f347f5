//! The one byte budget for hot state in a JVM, and the triggers that move it.

use super::collector::Reach;
use super::gc_pressure::GcPressure;
use super::history::{History, Moment};
use super::live::LiveHeap;
use super::members::Members;
use super::probe::Probe;
use super::unexplained_growth::UnexplainedGrowth;
use super::{
    BackendUsage, Cause, Collection, Footprint, HeapLimits, HeapStatus, MemberId, Summary,
    Thresholds,
};

/// Until readings tell, at most this share of the heap is taken to be live and not state. What is
/// in use at the start may well be the garbage of a failed attempt.
const INITIAL_NON_STATE_SHARE: f64 = 0.15;
/// The budget is never cut below this share of the heap: so little state is not the pressure.
const FLOOR_SHARE: f64 = 1.0 / 64.0;
/// Above this share a concurrent collector is about to fail, whether the usage is live or not.
const EMERGENCY_SHARE: f64 = 0.9;
const GROWTH_SHARE_PER_SECOND: f64 = 0.05;
/// The load trigger must hold this long before the budget grows. A concurrent cycle's reading
/// includes what was allocated during it, and so swings by more than the thresholds are apart.
const CALM_MS: u64 = 5000;
/// A sign of GC pressure takes this share of the heap from state, but leaves live data above
/// `GC_PRESSURE_LINE` of what the spill threshold allows. Under that, it has another cause.
const GC_PRESSURE_CUT_SHARE: f64 = 0.05;
const GC_PRESSURE_LINE: f64 = 0.8;
/// G1 keeps this share of the heap free to copy into.
const YOUNG_STATE_SHARE: f64 = 0.1;
/// Other data that has grown by this share of the heap calls for a probe.
const PROBE_SHARE: f64 = 0.1;
/// Batches shrink when live data is this far above the spill threshold.
const PRESSED_MARGIN_SHARE: f64 = 0.05;
/// The default spill threshold, for sinks that run beside another backend.
const SINKS_SPILL_SHARE: f64 = 0.7;

/// The budget, what all backends take of it, and one backend's part in it.
#[derive(Clone, Copy, Debug)]
pub struct BudgetShare {
    /// What all hot tables may take.
    pub budget_bytes: u64,
    /// What all backends take.
    pub all: Footprint,
    /// How many backends this class loader has.
    pub backends: u64,
    /// The heap's size.
    pub heap_max_bytes: u64,
    /// Live data as a share of the heap.
    pub usage_share: f64,
    /// How far live data is, or is about to be, above the spill threshold, as a share of the heap.
    pub danger_share: f64,
    /// True while the load trigger holds.
    pub relaxed: bool,
    /// True if this backend's hot state is idle beside what another one has had to spill.
    pub outbid: bool,
    /// How much more this backend could win: its part of what is free or held by idle state.
    pub claim_bytes: u64,
    /// What last limited the budget.
    pub cause: Cause,
}

/// Cuts fast, grows slowly, and stands still between the load and the spill threshold.
pub struct HeapBudget {
    limits: HeapLimits,
    members: Members,
    /// The members and their neighbours, as of the last change.
    all: Summary,
    history: History,
    live: LiveHeap,
    lowest_non_state_bytes: i64,
    /// The least state since the last collection.
    collected_state_bytes: u64,
    unexplained_growth: UnexplainedGrowth,
    gc_pressure: GcPressure,
    probe: Probe,
    /// A marking has ended, and no usable reading has come since.
    old_marked: bool,
    /// What the cuts so far have left. The budget is lower while the usage trigger says so.
    level_bytes: i64,
    /// The cut, other than for usage, that the level has not yet grown back from.
    cut: Option<Cause>,
    latest: Option<HeapStatus>,
    /// The last result that cut the budget.
    cutting_id: u64,
    grows_from_ms: u64,
    grown_at_ms: u64,
    at_floor_reported: bool,
}

impl HeapBudget {
    /// `used_bytes` is the heap in use now, garbage included. All times count from now.
    pub fn new(limits: HeapLimits, used_bytes: u64) -> Self {
        let non_state_bytes = limits.share(INITIAL_NON_STATE_SHARE).min(used_bytes as i64);
        Self {
            limits,
            members: Members::new(),
            all: Summary::NONE,
            history: History::new(),
            live: LiveHeap::new(non_state_bytes as u64),
            lowest_non_state_bytes: non_state_bytes,
            collected_state_bytes: 0,
            unexplained_growth: UnexplainedGrowth::new(limits),
            gc_pressure: GcPressure::default(),
            probe: Probe::new(),
            old_marked: false,
            level_bytes: limits.max_bytes as i64,
            cut: None,
            latest: None,
            cutting_id: 0,
            grows_from_ms: 0,
            grown_at_ms: 0,
            at_floor_reported: false,
        }
    }

    /// Adds a backend.
    pub fn join(&mut self, thresholds: Thresholds) -> MemberId {
        self.members.join(thresholds)
    }

    /// Removes a backend, whose share the others may then take.
    pub fn leave(&mut self, member: MemberId, now_ms: u64) {
        self.members.leave(member);
        self.sum_up(now_ms);
    }

    /// Takes the sum of the backends that other class loaders have, and returns that of ours.
    pub fn meet(&mut self, neighbours: Summary, now_ms: u64) -> Summary {
        self.members.set_neighbours(neighbours);
        self.sum_up(now_ms);
        // Only a backend's reports let a budget grow back, so without one it must bind nobody.
        if !self.has_members() {
            return self.members.own(now_ms);
        }
        Summary {
            budget_bytes: self.own_budget_bytes(now_ms),
            ..self.members.own(now_ms)
        }
    }

    /// Takes the result of a periodic check, for the backends to consume.
    pub fn checked(&mut self, status: HeapStatus) {
        self.live
            .at_most(status.used_bytes, self.all.footprint.total_bytes());
        self.latest = Some(status);
    }

    /// Takes a collector's notification.
    pub fn collected(&mut self, collection: Collection<'_>, now_ms: u64) {
        let moment = self.history.at(collection.ended_ms, now_ms);
        self.old_marked |= collection.old_marked;
        if let Some(reach) = collection.reach() {
            self.collected_state_bytes = moment.state_bytes;
            self.estimate(reach, collection.used_bytes, moment);
        }
        let thresholds = self.members.iter().map(|it| it.thresholds.gc_time_ms);
        let max_pause_ms = thresholds.min().unwrap_or(u64::MAX);
        let sign = self
            .gc_pressure
            .collected(collection, self.limits, max_pause_ms, now_ms);
        if let Some(cause) = sign {
            self.relieve(cause);
            self.probe.answered(self.is_non_state_high(), now_ms);
        }
        let budget_bytes = self.apply_ceiling(now_ms);
        log::debug!(
            "Collection: {},{},{},{},{},{},{},{},{},{}",
            moment.at_ms,
            collection.bean,
            collection.cause,
            collection.duration_ms,
            u8::from(collection.old_marked),
            collection.used_bytes >> 10,
            moment.state_bytes >> 10,
            moment.dropped_bytes >> 10,
            self.non_state_bytes() >> 10,
            budget_bytes >> 10,
        );
    }

    /// Takes a backend's usage, lets it consume the latest result, and says where all stand.
    pub fn report(&mut self, member: MemberId, usage: BackendUsage, now_ms: u64) -> BudgetShare {
        self.members.record(member, usage, now_ms);
        self.sum_up(now_ms);
        self.consume_latest(member, now_ms);
        let live_bytes = (self.hot_bytes() + self.non_state_bytes()).max(0);
        let relaxed = live_bytes + self.unexplained_growth.lead_bytes(now_ms)
            < self.load_line_bytes()
            && self.gc_pressure.has_passed(now_ms)
            && !self.is_gc_slow();
        let elapsed_ms = now_ms.saturating_sub(self.grown_at_ms).min(1000);
        self.grown_at_ms = self.grown_at_ms.max(now_ms);
        if !relaxed {
            self.grows_from_ms = now_ms + CALM_MS;
        } else if now_ms >= self.grows_from_ms && self.level_bytes < self.ceiling_bytes(now_ms) {
            let share = GROWTH_SHARE_PER_SECOND * elapsed_ms as f64 / 1000.0;
            self.level_bytes += self.limits.share(share);
        }
        let spill_share = self.all.spill_share;
        let budget_bytes = self.own_budget_bytes(now_ms).min(self.all.budget_bytes);
        BudgetShare {
            budget_bytes,
            all: self.all.footprint,
            backends: self.members.iter().count() as u64,
            heap_max_bytes: self.limits.max_bytes,
            usage_share: live_bytes as f64 / self.limits.max_bytes as f64,
            danger_share: (self.hot_bytes() - self.ceiling_bytes(now_ms)).max(0) as f64
                / self.limits.max_bytes as f64,
            relaxed,
            outbid: self.members.is_outbid(member, self.all.best_bid),
            claim_bytes: (self.members).claim_bytes(
                member,
                budget_bytes,
                self.all.best_bid,
                now_ms,
            ),
            cause: self.cut.unwrap_or(Cause::HeapUsage { spill_share }),
        }
    }

    /// True if batches should shrink. Spilling holds live data at its threshold by design, so only
    /// a clear excess counts, or a sign of GC pressure.
    pub fn is_pressed(&self, now_ms: u64) -> bool {
        let line_bytes =
            match self.has_members() || self.all.spill_share < Summary::NONE.spill_share {
                true => self.line_bytes(),
                false => self.limits.line_bytes(SINKS_SPILL_SHARE),
            };
        self.hot_bytes() + self.non_state_bytes()
            > line_bytes + self.limits.share(PRESSED_MARGIN_SHARE)
            || !self.gc_pressure.has_passed(now_ms)
    }

    /// True if so much state is new that G1, were it to wait until its eden is full, might have no
    /// room to copy it to. That ends in a full collection.
    pub fn wants_young_collection(&self) -> bool {
        self.all.footprint.total_bytes()
            > self.collected_state_bytes + self.limits.share(YOUNG_STATE_SHARE) as u64
    }

    fn own_budget_bytes(&mut self, now_ms: u64) -> u64 {
        let budget_bytes = self.apply_ceiling(now_ms);
        (budget_bytes + self.probe_bytes(budget_bytes, now_ms)) as u64
    }

    fn sum_up(&mut self, now_ms: u64) {
        self.all = self.members.all(now_ms);
        let state_bytes = self.all.footprint.total_bytes();
        self.live.note_hot(state_bytes);
        self.collected_state_bytes = self.collected_state_bytes.min(state_bytes);
        self.history.note(Moment {
            at_ms: now_ms,
            state_bytes,
            dropped_bytes: self.all.dropped_bytes,
        });
    }

    /// Corrects the estimate of live data by the usage after a collection.
    fn estimate(&mut self, reach: Reach, used_bytes: u64, moment: Moment) {
        let Moment {
            at_ms, state_bytes, ..
        } = moment;
        let concurrent = self.limits.is_concurrent();
        let fall_bytes = self.live.at_most(used_bytes, state_bytes);
        let wrong_bytes = self.unexplained_growth.refuted(fall_bytes, at_ms);
        if self.cut.is_none() {
            self.level_bytes = (self.level_bytes + wrong_bytes).min(self.limits.share(1.0));
        }
        if reach != Reach::ConcurrentWhole {
            let crowded = used_bytes as i64 > self.line_bytes();
            let grown_bytes = self
                .unexplained_growth
                .collected(used_bytes, moment, crowded);
            self.live.presume(grown_bytes, state_bytes);
            self.live.at_most(used_bytes, state_bytes);
        }
        let old_marked = std::mem::take(&mut self.old_marked) && concurrent;
        let mut fresh = self
            .live
            .collected(reach, old_marked, used_bytes, state_bytes);
        if fresh {
            self.unexplained_growth.settled();
        }
        let over_bytes = used_bytes as i64 - self.limits.share(EMERGENCY_SHARE);
        if reach == Reach::Young && concurrent && over_bytes > 0 {
            let believed_bytes = used_bytes.min((self.line_bytes() + over_bytes) as u64);
            self.live.at_least(believed_bytes, state_bytes);
            fresh = true;
        }
        self.lowest_non_state_bytes = self
            .lowest_non_state_bytes
            .min(self.non_state_bytes().max(0));
        if fresh
            || !self.is_non_state_high()
            || self.unexplained_growth.lead_bytes(at_ms) > self.floor_bytes()
        {
            self.probe.answered(self.is_non_state_high(), at_ms);
        }
    }

    fn relieve(&mut self, cause: Cause) {
        // Lower than the load threshold, the cut would be undone at once.
        let lowest_live_bytes = ((self.line_bytes() as f64 * GC_PRESSURE_LINE) as i64)
            .max(self.load_line_bytes() + self.floor_bytes());
        let wanted_bytes = (self.hot_bytes() - self.limits.share(GC_PRESSURE_CUT_SHARE))
            .max(lowest_live_bytes - self.non_state_bytes());
        if wanted_bytes < self.hot_bytes().min(self.level_bytes) {
            self.cut = Some(cause);
            self.cut_to(wanted_bytes, cause);
        }
    }

    /// The GC-time trigger. Each backend sees a result once, and a result cuts only once.
    fn consume_latest(&mut self, member: MemberId, now_ms: u64) {
        let member = self.members.get(member);
        let Some(status) = self.latest.filter(|status| status.id > member.consumed_id) else {
            return;
        };
        let interval_ms = member.thresholds.resource_check_interval_ms;
        if member
            .checked_at_ms
            .is_some_and(|at_ms| now_ms.saturating_sub(at_ms) < interval_ms)
        {
            return;
        }
        member.checked_at_ms = Some(now_ms);
        member.consumed_id = status.id;
        let (pause_ms, threshold_ms) = (status.pause_time_ms, member.thresholds.gc_time_ms);
        member.gc_is_slow = pause_ms > threshold_ms;
        if member.gc_is_slow && self.cutting_id < status.id {
            self.cutting_id = status.id;
            let cause = Cause::GcTime {
                pause_ms,
                threshold_ms,
            };
            self.cut = Some(cause);
            self.cut_to(self.level_bytes.min(self.hot_bytes()) / 4 * 3, cause);
        }
    }

    /// The usage trigger, which returns the budget. A ceiling that state has not reached leaves no
    /// trace when it rises again, and nor does the cut ahead of unexplained growth.
    fn apply_ceiling(&mut self, now_ms: u64) -> i64 {
        let ceiling_bytes = self.line_bytes() - self.non_state_bytes();
        if ceiling_bytes <= self.level_bytes {
            self.cut = None;
            if ceiling_bytes < self.hot_bytes() {
                let spill_share = self.all.spill_share;
                self.cut_to(ceiling_bytes, Cause::HeapUsage { spill_share });
            }
        }
        self.level_bytes
            .min(self.ceiling_bytes(now_ms))
            .max(self.floor_bytes())
    }

    fn cut_to(&mut self, wanted_bytes: i64, cause: Cause) {
        if !self.has_members() {
            return;
        }
        let floor_bytes = self.floor_bytes();
        self.at_floor_reported &= self.level_bytes <= 2 * floor_bytes;
        self.level_bytes = wanted_bytes.max(floor_bytes);
        if self.level_bytes == floor_bytes && !std::mem::replace(&mut self.at_floor_reported, true)
        {
            log::warn!(
                "The heap is under pressure that spilling cannot relieve: {cause}, even with \
                 keyed state held to {} MiB. Look at the job's own objects, operator state and \
                 timers, or raise taskmanager.memory.task.heap.size.",
                floor_bytes >> 20
            );
        }
    }

    /// Enough to fill the old generation to where its collector has a look.
    fn probe_bytes(&self, budget_bytes: i64, now_ms: u64) -> i64 {
        if !self.is_non_state_high() || self.is_gc_slow() {
            return 0;
        }
        let full_bytes = match self.limits.is_concurrent() {
            true => self.limits.share(EMERGENCY_SHARE - GC_PRESSURE_CUT_SHARE),
            false => self.limits.tenured_max_bytes as i64 + self.floor_bytes(),
        };
        let limit_bytes =
            full_bytes.min(self.line_bytes() / 4 * 5) - budget_bytes - self.non_state_bytes();
        self.probe.extra_bytes(limit_bytes.max(0), now_ms)
    }

    /// A sink runs the monitor too, and is no member.
    fn has_members(&self) -> bool {
        self.members.iter().next().is_some()
    }

    fn is_gc_slow(&self) -> bool {
        self.members.iter().any(|member| member.gc_is_slow)
    }

    fn is_non_state_high(&self) -> bool {
        self.non_state_bytes() > self.lowest_non_state_bytes + self.limits.share(PROBE_SHARE)
    }

    fn ceiling_bytes(&self, now_ms: u64) -> i64 {
        self.line_bytes() - self.non_state_bytes() - self.unexplained_growth.lead_bytes(now_ms)
    }

    fn line_bytes(&self) -> i64 {
        self.limits.line_bytes(self.all.spill_share)
    }

    fn load_line_bytes(&self) -> i64 {
        (self.line_bytes() as f64 * self.all.load_share / self.all.spill_share) as i64
    }

    fn floor_bytes(&self) -> i64 {
        self.limits.share(FLOOR_SHARE)
    }

    fn hot_bytes(&self) -> i64 {
        self.all.footprint.hot_bytes as i64
    }

    fn non_state_bytes(&self) -> i64 {
        self.live.non_state_bytes(self.all.footprint.hot_bytes)
    }
}
