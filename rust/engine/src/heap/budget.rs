//! The one byte budget for hot state in a JVM, and the three triggers that move it.

use std::fmt;

use slab::Slab;

use super::HeapStatus;
use super::collector::{self, Reach};
use super::live::LiveHeap;

/// Until readings tell, at most this share of the heap is taken to be live and not state. What is
/// in use at the start may well be the garbage of a failed attempt.
const INITIAL_REST_SHARE: f64 = 0.15;
/// The budget is never cut below this share of the heap: so little state is not the pressure.
const FLOOR_SHARE: f64 = 1.0 / 64.0;
/// Above this share a concurrent collector is about to fail, whether the usage is live or not.
const EMERGENCY_SHARE: f64 = 0.9;
/// Where the old generation has a limit of its own, live data stays under this share of it.
/// Any fuller, and the Parallel collector answers every young collection with a full one.
const TENURED_SHARE: f64 = 0.8;
const GROWTH_SHARE_PER_SECOND: f64 = 0.05;

/// The size of the JVM's heap.
#[derive(Clone, Copy, Debug)]
pub struct HeapLimits {
    /// The whole heap.
    pub max_bytes: u64,
    /// The most that long-lived objects can take: less than the whole on Serial and Parallel.
    pub tenured_max_bytes: u64,
}

/// One backend's settings for the triggers. Where backends differ, the lowest thresholds hold.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// State spills when live data is above this share of the heap.
    pub spill_share: f64,
    /// State loads when live data is below this share of the heap.
    pub load_share: f64,
    /// State spills when a check's mean pause is above this.
    pub gc_time_ms: u64,
    /// The backend consumes the monitor's results at most this often.
    pub resource_check_interval_ms: u64,
}

/// The heap that state takes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// The hot tables.
    pub hot_bytes: u64,
    /// What only snapshots still hold.
    pub pinned_bytes: u64,
}

impl Footprint {
    fn total_bytes(self) -> u64 {
        self.hot_bytes + self.pinned_bytes
    }
}

/// Why the budget is as low as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// More state would take live data over the spill threshold.
    HeapUsage {
        /// The threshold.
        spill_share: f64,
    },
    /// Collections took too long.
    GcTime {
        /// The mean pause that was measured.
        pause_ms: u64,
        /// The threshold.
        threshold_ms: u64,
    },
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HeapUsage { spill_share } => {
                write!(
                    out,
                    "live heap reached heap-usage.spill-threshold ({spill_share})"
                )
            }
            Self::GcTime {
                pause_ms,
                threshold_ms,
            } => write!(
                out,
                "mean GC time of {pause_ms} ms is above gc-time.threshold ({threshold_ms} ms)"
            ),
        }
    }
}

/// Where all backends together stand against the budget.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// What all hot tables may take.
    pub budget_bytes: u64,
    /// What all backends take.
    pub all: Footprint,
    /// The heap's size.
    pub heap_max_bytes: u64,
    /// Live data as a share of the heap.
    pub usage_share: f64,
    /// True while the load trigger holds.
    pub relaxed: bool,
    /// What last limited the budget.
    pub cause: Cause,
}

/// Names a backend that has joined a [`HeapBudget`].
#[derive(Clone, Copy, Debug)]
pub struct MemberId(usize);

struct Member {
    thresholds: Thresholds,
    footprint: Footprint,
    consumed_id: u64,
    checked_at_ms: Option<u64>,
    /// The last result that it consumed was above its threshold. That stops the budget's growth.
    gc_is_slow: bool,
}

/// Cuts fast, grows slowly, and stands still between the load and the spill threshold.
pub struct HeapBudget {
    limits: HeapLimits,
    live: LiveHeap,
    /// A marking has ended, and no usable reading has come since.
    old_marked: bool,
    members: Slab<Member>,
    all: Footprint,
    spill_share: f64,
    load_share: f64,
    budget_bytes: u64,
    /// The GC-time cut that the budget has not yet grown back from.
    gc_time_cut: Option<Cause>,
    latest: Option<HeapStatus>,
    /// The last result that cut the budget.
    cutting_id: u64,
    grown_at_ms: u64,
    at_floor_reported: bool,
}

impl HeapBudget {
    /// `used_bytes` is the heap in use now, garbage included.
    pub fn new(limits: HeapLimits, used_bytes: u64) -> Self {
        let assumed_rest_bytes = (limits.max_bytes as f64 * INITIAL_REST_SHARE) as u64;
        Self {
            limits,
            live: LiveHeap::new(used_bytes.min(assumed_rest_bytes)),
            old_marked: false,
            members: Slab::new(),
            all: Footprint::default(),
            spill_share: 1.0,
            load_share: 1.0,
            budget_bytes: limits.max_bytes,
            gc_time_cut: None,
            latest: None,
            cutting_id: 0,
            grown_at_ms: 0,
            at_floor_reported: false,
        }
    }

    /// Adds a backend.
    pub fn join(&mut self, thresholds: Thresholds) -> MemberId {
        let id = self.members.insert(Member {
            thresholds,
            footprint: Footprint::default(),
            consumed_id: 0,
            checked_at_ms: None,
            gc_is_slow: false,
        });
        self.adopt_lowest_thresholds();
        MemberId(id)
    }

    /// Removes a backend, whose share the others may then take.
    pub fn leave(&mut self, member: MemberId) {
        self.book(member, Footprint::default());
        self.members.remove(member.0);
        self.adopt_lowest_thresholds();
    }

    /// Takes the result of a periodic check, for the backends to consume.
    pub fn checked(&mut self, status: HeapStatus) {
        self.live.at_most(status.used_bytes, self.all.total_bytes());
        self.latest = Some(status);
    }

    /// Takes the heap's usage after a collection by the named bean. `old_marked` says that an
    /// old object which had been dropped was found dead since the last call.
    pub fn collected(&mut self, bean: &str, used_bytes: u64, old_marked: bool) {
        self.old_marked |= old_marked;
        let Some(reach) = collector::reach(bean).filter(|_| used_bytes > 0) else {
            return;
        };
        let state_bytes = self.all.total_bytes();
        // Serial and Parallel fill the old generation with garbage by design. They never mark it
        // on the side, and tell the truth in a full collection.
        let concurrent = self.limits.tenured_max_bytes >= self.limits.max_bytes;
        let old_marked = std::mem::take(&mut self.old_marked) && concurrent;
        self.live
            .collected(reach, old_marked, used_bytes, state_bytes);
        if reach == Reach::Young && concurrent {
            let tolerated_bytes = self
                .share(EMERGENCY_SHARE)
                .saturating_sub(self.spill_line_bytes());
            if used_bytes > self.share(EMERGENCY_SHARE) {
                self.live
                    .at_least(used_bytes - tolerated_bytes, state_bytes);
            }
        }
        self.cut_to_ceiling();
    }

    /// Takes a backend's footprint, lets it consume the latest result, and says where all stand.
    pub fn report(&mut self, member: MemberId, footprint: Footprint, now_ms: u64) -> Allowance {
        self.book(member, footprint);
        self.consume_latest(member, now_ms);
        let live_bytes = self.all.hot_bytes as i64 + self.live.rest_bytes(self.all.hot_bytes);
        let load_line_bytes = self.spill_line_bytes() as f64 * self.load_share / self.spill_share;
        let gc_is_slow = self.members.iter().any(|(_, member)| member.gc_is_slow);
        let relaxed = (live_bytes.max(0) as f64) < load_line_bytes && !gc_is_slow;
        let elapsed_ms = now_ms.saturating_sub(self.grown_at_ms).min(1000);
        self.grown_at_ms = self.grown_at_ms.max(now_ms);
        if relaxed {
            self.budget_bytes += self.share(GROWTH_SHARE_PER_SECOND * elapsed_ms as f64 / 1000.0);
        }
        self.cut_to_ceiling();
        let spill_share = self.spill_share;
        Allowance {
            budget_bytes: self.budget_bytes,
            all: self.all,
            heap_max_bytes: self.limits.max_bytes,
            usage_share: live_bytes.max(0) as f64 / self.limits.max_bytes as f64,
            relaxed,
            cause: self.gc_time_cut.unwrap_or(Cause::HeapUsage { spill_share }),
        }
    }

    fn book(&mut self, member: MemberId, new: Footprint) {
        let old = std::mem::replace(&mut self.members[member.0].footprint, new);
        self.all.hot_bytes = self.all.hot_bytes + new.hot_bytes - old.hot_bytes;
        self.all.pinned_bytes = self.all.pinned_bytes + new.pinned_bytes - old.pinned_bytes;
        self.live.note_hot(self.all.total_bytes());
    }

    /// The GC-time trigger. Each backend sees a result once, and a result cuts only once.
    fn consume_latest(&mut self, member: MemberId, now_ms: u64) {
        let member = &mut self.members[member.0];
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
            self.gc_time_cut = Some(cause);
            let wanted_bytes = self.budget_bytes.min(self.all.hot_bytes) / 4 * 3;
            self.cut_to(wanted_bytes as i64, cause);
        }
    }

    /// The heap-usage trigger: the budget never lets live data pass the spill threshold.
    fn cut_to_ceiling(&mut self) {
        let rest_bytes = self.live.rest_bytes(self.all.hot_bytes);
        let ceiling_bytes = self.spill_line_bytes() as i64 - rest_bytes;
        if ceiling_bytes <= self.budget_bytes as i64 {
            self.gc_time_cut = None;
            let spill_share = self.spill_share;
            self.cut_to(ceiling_bytes, Cause::HeapUsage { spill_share });
        }
    }

    fn cut_to(&mut self, wanted_bytes: i64, cause: Cause) {
        let floor_bytes = self.share(FLOOR_SHARE);
        self.budget_bytes = wanted_bytes.max(floor_bytes as i64) as u64;
        if self.budget_bytes > 2 * floor_bytes {
            self.at_floor_reported = false;
        } else if self.budget_bytes == floor_bytes && !self.at_floor_reported {
            self.at_floor_reported = true;
            log::warn!(
                "The heap is under pressure that spilling cannot relieve: {cause}, even with \
                 keyed state held to {} MiB. Look at the job's own objects, operator state and \
                 timers, or raise taskmanager.memory.task.heap.size.",
                floor_bytes >> 20
            );
        }
    }

    fn adopt_lowest_thresholds(&mut self) {
        let lowest = |share: fn(&Thresholds) -> f64| {
            let shares = self
                .members
                .iter()
                .map(|(_, member)| share(&member.thresholds));
            shares.fold(1.0, f64::min)
        };
        (self.spill_share, self.load_share) = (lowest(|t| t.spill_share), lowest(|t| t.load_share));
    }

    fn spill_line_bytes(&self) -> u64 {
        let line_bytes = self.share(self.spill_share);
        match self.limits.tenured_max_bytes {
            tenured if tenured >= self.limits.max_bytes => line_bytes,
            tenured => line_bytes.min((tenured as f64 * TENURED_SHARE) as u64),
        }
    }

    fn share(&self, share: f64) -> u64 {
        (self.limits.max_bytes as f64 * share) as u64
    }
}
