//! The one byte budget for hot state in a JVM, in three steps: [`NonStateHeap`] estimates the other
//! live data, [`Level`] computes the budget, and [`Members`] divides it.

use super::gc_pressure::GcPressure;
use super::level::{Level, Occupancy};
use super::members::Members;
use super::non_state::{Finding, NonStateHeap};
use super::{
    BackendUsage, Cause, Collection, Footprint, HeapLimits, HeapStatus, MemberId, Summary,
    Thresholds,
};

/// Batches shrink when live data is this far above the spill threshold.
const PRESSED_MARGIN_SHARE: f64 = 0.05;
/// The default spill threshold, for sinks that run beside another backend.
const SINKS_SPILL_SHARE: f64 = 0.7;

/// Tables that are counted as under this share of the heap have given up all that they can.
const EMPTY_SHARE: f64 = 1.0 / 128.0;
/// The first look at the old generation after that may have begun before.
const LOOKS_THAT_CLEAR_STATE: u32 = 2;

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

/// Takes the readings and the backends' reports, and answers each report.
pub struct HeapBudget {
    limits: HeapLimits,
    non_state: NonStateHeap,
    level: Level,
    members: Members,
    /// The members and their neighbours, as of the last change.
    all: Summary,
    gc_pressure: GcPressure,
    latest: Option<HeapStatus>,
    /// The last result that cut the budget.
    cutting_id: u64,
    /// How often in a row a whole heap has been found full, with all state evicted.
    looks_without_state: u32,
}

impl HeapBudget {
    /// `used_bytes` is the heap in use now, garbage included. All times count from now.
    pub fn new(limits: HeapLimits, used_bytes: u64) -> Self {
        Self {
            limits,
            non_state: NonStateHeap::new(limits, used_bytes),
            level: Level::new(limits),
            members: Members::new(),
            all: Summary::NONE,
            gc_pressure: GcPressure::default(),
            latest: None,
            cutting_id: 0,
            looks_without_state: 0,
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
        self.non_state.checked(status.used_bytes);
        self.latest = Some(status);
    }

    /// Takes a collector's notification.
    pub fn collected(&mut self, collection: Collection<'_>, now_ms: u64) {
        let line_bytes = self.limits.line_bytes(self.all.spill_share);
        let finding = self.non_state.collected(collection, line_bytes, now_ms);
        let thresholds = self.members.iter().map(|it| it.thresholds.gc_time_ms);
        let max_pause_ms = thresholds.min().unwrap_or(u64::MAX);
        let sign = (self.gc_pressure).collected(collection, self.limits, max_pause_ms, now_ms);
        let heap = self.occupancy(now_ms);
        if self.has_members() {
            self.level.undo_cut(finding.refuted_bytes);
            if let Some(cause) = sign {
                self.level.cut_for_gc_pressure(heap, cause);
                self.non_state.end_probe(now_ms);
            }
            self.level.follow_usage(heap);
            self.warn_if_state_is_cleared(finding, heap);
        }
        log::debug!(
            "Collection: {},{},{},{},{},{},{},{},{},{}",
            finding.moment.at_ms,
            collection.bean,
            collection.cause,
            collection.duration_ms,
            u8::from(collection.old_marked),
            collection.used_bytes >> 10,
            finding.moment.state_bytes >> 10,
            finding.moment.dropped_bytes >> 10,
            heap.non_state >> 10,
            self.level.budget_bytes(heap) >> 10,
        );
    }

    /// Takes a backend's usage, lets it consume the latest result, and says where all stand.
    pub fn report(&mut self, member: MemberId, usage: BackendUsage, now_ms: u64) -> BudgetShare {
        self.members.record(member, usage, now_ms);
        self.sum_up(now_ms);
        let heap = self.occupancy(now_ms);
        self.consume_latest(member, heap, now_ms);
        let relaxed = heap.live() + heap.lead < heap.load_line
            && self.gc_pressure.has_passed(now_ms)
            && !self.is_gc_slow();
        self.level.grow(heap, relaxed, now_ms);
        let budget_bytes = self.own_budget_bytes(now_ms).min(self.all.budget_bytes);
        let Summary {
            spill_share,
            best_bid,
            ..
        } = self.all;
        BudgetShare {
            budget_bytes,
            all: self.all.footprint,
            backends: self.members.iter().count() as u64,
            heap_max_bytes: self.limits.max_bytes,
            usage_share: heap.live() as f64 / self.limits.max_bytes as f64,
            danger_share: (heap.hot - heap.ceiling()).max(0) as f64 / self.limits.max_bytes as f64,
            relaxed,
            outbid: self.members.is_outbid(member, best_bid),
            claim_bytes: (self.members).claim_bytes(member, budget_bytes, best_bid, now_ms),
            cause: self.level.cut.unwrap_or(
                match self.members.unmovable_bytes() > budget_bytes / 4 {
                    true => Cause::LargeObjects,
                    false => Cause::HeapUsage { spill_share },
                },
            ),
        }
    }

    /// True if batches should shrink. Spilling holds live data at its threshold by design, so only
    /// a clear excess counts, or a sign of GC pressure.
    pub fn is_pressed(&self, now_ms: u64) -> bool {
        let has_backends = self.has_members() || self.all.spill_share < Summary::NONE.spill_share;
        let spill_share = if has_backends {
            self.all.spill_share
        } else {
            SINKS_SPILL_SHARE
        };
        self.occupancy(now_ms).live()
            > self.limits.line_bytes(spill_share) + self.limits.share(PRESSED_MARGIN_SHARE)
            || !self.gc_pressure.has_passed(now_ms)
    }

    fn occupancy(&self, now_ms: u64) -> Occupancy {
        let spill_line = self.limits.line_bytes(self.all.spill_share);
        Occupancy {
            spill_line,
            load_line: (spill_line as f64 * self.all.load_share / self.all.spill_share) as i64,
            hot: self.all.footprint.hot_bytes as i64,
            non_state: self.non_state.bytes(),
            lead: self.non_state.lead_bytes(now_ms),
        }
    }

    fn own_budget_bytes(&mut self, now_ms: u64) -> u64 {
        let heap = self.occupancy(now_ms);
        self.level.follow_usage(heap);
        let budget_bytes = self.level.budget_bytes(heap);
        let probe_bytes = match self.is_gc_slow() {
            true => 0,
            false => (self.non_state).probe_bytes(budget_bytes, heap.spill_line, now_ms),
        };
        let bytes = (budget_bytes + probe_bytes) as u64;
        // Objects that never move count twice. The gaps between them are of no use to the next one,
        // and without a long enough gap G1 runs out of memory in a heap that is a third empty.
        bytes - self.members.unmovable_bytes().min(bytes / 2)
    }

    fn sum_up(&mut self, now_ms: u64) {
        self.all = self.members.all(now_ms);
        (self.non_state).note_state(self.all.footprint, self.all.dropped_bytes, now_ms);
    }

    /// Each backend sees a result once, and a result cuts only once.
    fn consume_latest(&mut self, member: MemberId, heap: Occupancy, now_ms: u64) {
        let member = self.members.get(member);
        let Some(status) = self.latest.filter(|status| status.id > member.consumed_id) else {
            return;
        };
        let interval_ms = member.thresholds.resource_check_interval_ms;
        if (member.checked_at_ms).is_some_and(|at_ms| now_ms.saturating_sub(at_ms) < interval_ms) {
            return;
        }
        member.checked_at_ms = Some(now_ms);
        member.consumed_id = status.id;
        let (pause_ms, threshold_ms) = (status.pause_time_ms, member.thresholds.gc_time_ms);
        member.gc_is_slow = pause_ms > threshold_ms;
        if member.gc_is_slow && self.cutting_id < status.id {
            self.cutting_id = status.id;
            (self.level).cut_for_gc_time(
                heap,
                Cause::GcTime {
                    pause_ms,
                    threshold_ms,
                },
            );
        }
    }

    /// The job's other objects are blamed only once state has left and the heap is still full.
    fn warn_if_state_is_cleared(&mut self, finding: Finding, heap: Occupancy) {
        let is_evicted = self.level.budget_bytes(heap) == 0
            && (self.all.footprint.total_bytes() as i64) < self.limits.share(EMPTY_SHARE);
        if is_evicted && finding.is_whole {
            self.looks_without_state = self.looks_without_state.saturating_add(1);
            if self.looks_without_state == LOOKS_THAT_CLEAR_STATE {
                log::warn!(
                    "The heap is under pressure that spilling cannot relieve: keyed state has left \
                     it, and {} of {} MiB are still in use. Look at the job's own objects and its \
                     operator state, or raise taskmanager.memory.task.heap.size.",
                    heap.live() >> 20,
                    self.limits.max_bytes >> 20
                );
            }
        } else if !is_evicted
            && (self.looks_without_state < LOOKS_THAT_CLEAR_STATE
                || heap.non_state < heap.spill_line)
        {
            self.looks_without_state = 0;
        }
    }

    /// A sink runs the monitor too, and is no member.
    fn has_members(&self) -> bool {
        self.members.iter().next().is_some()
    }

    fn is_gc_slow(&self) -> bool {
        self.members.iter().any(|member| member.gc_is_slow)
    }
}
