//! One backend's decisions: from the shared budget and its own footprint to its next piece of work.

use super::accounts::{Accounts, HeapAccount};
use super::admission::Admission;
use super::announcer::Announcer;
use super::hot_size_limit::HotSizeLimit;
use super::policy::{self, Step};
use super::reuse::ReuseSampler;
use crate::heap::{BackendUsage, BudgetShare, Footprint};
use crate::store::Size;

/// A backend reports after growing by this much, which bounds how far it can pass the budget.
const REPORT_GROWTH_BYTES: u64 = 256 << 10;
/// Near the budget it reports sooner, or many backends would each take the same room.
const MIN_REPORT_GROWTH_BYTES: u64 = 16 << 10;
const ACCESSES_BETWEEN_REPORTS: u32 = 4096;
/// Slices come sooner while the heap is over its budget.
const ACCESSES_BETWEEN_URGENT_SLICES: u32 = 1024;
/// Slices grow with the danger, until with this much of it they take most of the task's time.
const FULL_DANGER_SHARE: f64 = 0.06;
const MAX_URGENT_BYTES: f64 = (2 << 20) as f64;
/// While not all state fits, about this many entries enter the heap between two reports. Each is
/// copied by several collections, so a rush, as after a restore, would slow the job for seconds.
const PACED_ADMISSIONS: u64 = ACCESSES_BETWEEN_REPORTS as u64 / 16;
/// Snapshots may hold this fraction of the heap beyond the budget before their objects are parked.
const FROZEN_HEAP_DIVISOR: u64 = 20;

/// State that takes under this fraction of the room loads whatever the usage, since the reading that
/// says it is high may be long out of date.
const REMNANT_DIVISOR: u64 = 4;

/// Idle state keeps this fraction of the budget free for busy state that has had to spill.
const YIELDED_BUDGET_DIVISOR: u64 = 16;

/// This many hot entries do not justify a plan, unless the heap is short. Some bytes cannot be freed.
const FEW_HOT_ENTRIES: u64 = 256;

/// The size of the write-back cache. It measured fastest among the sizes from 8 to 256.
const CACHE_ENTRIES: u32 = 32;

/// A state's partitions stay while they are empty only if it has no more than this.
const KEPT_PARTITIONS: u32 = 256;
/// Copying a map for a snapshot, writing it and moving it out each take a few times its size. So it
/// may take this fraction of the heap that is free.
const FREE_HEAP_PER_MAP_BYTE: u64 = 6;
const MAX_MAP_BYTES: u64 = 64 << 20;

/// When state spills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// As the heap demands.
    Auto,
    /// At once.
    Always,
    /// Not at all.
    Never,
    /// Back and forth at random, the same in every run with the same seed.
    Random,
}

/// Why a backend with spilled state leaves heap unused that it could have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnusedHeap {
    /// Nothing has asked for the spilled entries yet, or they are too large.
    #[default]
    NotYetUsed,
    /// A full heap would serve too few accesses to pay for itself.
    EvenAccess,
    /// Its [`Mode`] ignores the heap.
    Mode,
}

/// What Java has counted of a backend.
#[derive(Clone, Copy, Debug, Default)]
pub struct Report {
    /// The heap that it takes.
    pub footprint: Footprint,
    /// See [`BackendUsage::unmovable_bytes`].
    pub unmovable_bytes: u64,
    /// The entries in its hot tables.
    pub hot_entries: u64,
    /// Its accesses to either tier since the last report.
    pub accesses: u64,
    /// The lookups that its hot tables have served since the last report. An access may take several.
    pub hits: u64,
    /// Those that they have not.
    pub misses: u64,
    /// The hot objects that it has replaced, removed or evicted since the last report.
    pub dropped_bytes: u64,
    /// What it has in the store and could load.
    pub spilled: Size,
    /// The time since the last report.
    pub nanos: u64,
}

/// What to spend the next slice on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Nothing needs to move.
    Rest,
    /// Serialize objects that snapshots hold, so that they can be collected.
    Park,
    /// Move hot entries to the store, after parking: evicting a frozen object frees nothing.
    Evict,
    /// Move spilled entries to the heap.
    Load,
}

/// What a backend does until its next report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directive {
    /// The work for one slice.
    pub work: Work,
    /// A slice that frees heap goes on until it has freed this much, however long that takes:
    /// whoever adds state pays for it, and all pay when the heap is about to run out.
    pub owed_bytes: u64,
    /// Entries may enter the hot tables while these are smaller than this.
    pub admit_below_bytes: u64,
    /// Report as soon as the footprint has grown by this much.
    pub report_after_bytes: u64,
    /// Report after this many accesses at the latest.
    pub report_after_accesses: u32,
    /// How many entries from the store the write-back cache keeps.
    pub cache_entries: u32,
    /// A list or a map that takes more heap than this stays in the store. Copying or moving it whole
    /// would stop the task for too long.
    pub max_collection_bytes: u64,
    /// A map may take this much instead. It is more while the heap has room to spare, unless each change
    /// would put the whole map in an incremental checkpoint.
    pub max_map_bytes: u64,
    /// A state with more partitions than this drops the empty ones.
    pub kept_partitions: u32,
    /// The objects that the job gets in one record stay on the heap until it ends, as long as they
    /// take no more than this.
    pub record_pin_bytes: u64,
}

/// Decides for one backend.
pub struct Controller {
    announcer: Announcer,
    mode: Mode,
    is_incremental: bool,
    rng: fastrand::Rng,
    accounts: Accounts,
    admission: Admission,
    reuse: ReuseSampler,
    hot_size_limit: HotSizeLimit,
    last: Footprint,
    work: Work,
    excess_bytes: u64,
}

impl Controller {
    /// `name` says in log lines whose state it is. All of its chance comes from `seed`.
    pub fn new(name: String, mode: Mode, is_incremental: bool, seed: u64) -> Self {
        Self {
            announcer: Announcer::new(name, mode),
            mode,
            is_incremental,
            rng: fastrand::Rng::with_seed(seed),
            accounts: Accounts::default(),
            admission: Admission::default(),
            reuse: ReuseSampler::default(),
            hot_size_limit: HotSizeLimit::default(),
            last: Footprint::default(),
            work: Work::Rest,
            excess_bytes: 0,
        }
    }

    /// What the budget needs to know of a report. Only a backend that follows it wants more heap.
    pub fn usage(&self, report: Report) -> BackendUsage {
        BackendUsage {
            footprint: report.footprint,
            unmovable_bytes: report.unmovable_bytes,
            dropped_bytes: report.dropped_bytes,
            accesses: report.accesses,
            nanos: report.nanos,
            spilled_heap_bytes: match self.mode {
                Mode::Auto => policy::heap_bytes_if_loaded(report.spilled),
                _ => 0,
            },
        }
    }

    /// Whether to act as if the disk were to be waited for. So tests on little state meet those ways.
    pub fn feigns_disk(&mut self) -> bool {
        self.mode == Mode::Random && self.rng.u32(..3) > 0
    }

    /// Answers a report.
    pub fn direct(&mut self, report: Report, budget_share: BudgetShare) -> Directive {
        let hot_bytes = report.footprint.hot_bytes;
        self.reuse.resize(report.spilled.entries);
        let max_collection_bytes = (budget_share.heap_max_bytes / 256).clamp(1 << 20, 16 << 20);
        let is_for_tests = matches!(self.mode, Mode::Always | Mode::Random);
        let mut directive = Directive {
            work: Work::Rest,
            owed_bytes: 0,
            admit_below_bytes: u64::MAX,
            report_after_bytes: REPORT_GROWTH_BYTES,
            report_after_accesses: ACCESSES_BETWEEN_REPORTS,
            cache_entries: self.cache_entries(),
            max_collection_bytes,
            max_map_bytes: match self.is_incremental || is_for_tests {
                true => max_collection_bytes,
                false => max_collection_bytes.max(spare_map_bytes(budget_share)),
            },
            kept_partitions: if is_for_tests { 0 } else { KEPT_PARTITIONS },

            record_pin_bytes: record_pin_bytes(budget_share),
        };
        match self.mode {
            Mode::Auto => self.follow_budget(report, budget_share, &mut directive),
            Mode::Always => {
                directive.admit_below_bytes = 0;
                // Only entries that a long record has pinned, and the first timers, get here.
                if report.hot_entries > FEW_HOT_ENTRIES {
                    (directive.work, self.excess_bytes) = (Work::Evict, hot_bytes);
                }
            }
            Mode::Never if report.spilled.entries > 0 => directive.work = Work::Load,
            Mode::Never => {}
            Mode::Random => self.roll_dice(hot_bytes, &mut directive),
        }
        self.announcer
            .announce(report, budget_share, self.work, directive.work);
        (self.last, self.work) = (report.footprint, directive.work);
        directive
    }

    /// Says that restored records have become loadable, which the next report will show.
    pub fn note_restored(&mut self) {
        self.announcer.restored = true;
    }

    /// The steps of the work that the last directive named.
    pub fn plan(&mut self, heap: &[HeapAccount], spilled: &[(u16, Size)]) -> Vec<Step> {
        self.accounts.update(heap, spilled);
        match self.work {
            Work::Evict => policy::plan_eviction(&self.accounts, self.excess_bytes),
            Work::Load if self.mode == Mode::Random => {
                let mut steps = policy::plan_load(&self.accounts);
                self.rng.shuffle(&mut steps);
                steps.truncate(4);
                steps
                    .iter_mut()
                    .for_each(|step| step.bytes = self.excess_bytes / 16 + 1);
                steps
            }
            Work::Load => policy::plan_load(&self.accounts),
            Work::Rest | Work::Park => Vec::new(),
        }
    }

    /// Notes a read of the store, and tells whether that entry should be hot even without room.
    #[inline]
    pub fn note_read(&mut self, entry_hash: u64) -> bool {
        self.reuse.note_read(entry_hash);
        self.admission.proves_hot(entry_hash)
    }

    /// What the reads have shown, for a survey to give advice from.
    pub fn reuse(&mut self) -> &mut ReuseSampler {
        &mut self.reuse
    }

    /// As of the last report.
    pub fn unused_heap(&self) -> UnusedHeap {
        match self.mode {
            Mode::Auto if self.hot_size_limit.is_limiting() => UnusedHeap::EvenAccess,
            Mode::Auto | Mode::Never => UnusedHeap::NotYetUsed,
            Mode::Always | Mode::Random => UnusedHeap::Mode,
        }
    }

    /// The modes for testing keep the write-back cache so small that it hides nothing.
    fn cache_entries(&mut self) -> u32 {
        match self.mode {
            Mode::Auto | Mode::Never => CACHE_ENTRIES,
            Mode::Always => 0,
            Mode::Random => self.rng.u32(..8),
        }
    }

    fn follow_budget(
        &mut self,
        report: Report,
        budget_share: BudgetShare,
        directive: &mut Directive,
    ) {
        let BudgetShare {
            budget_bytes, all, ..
        } = budget_share;
        let own = report.footprint;
        let yielded_bytes = u64::from(budget_share.outbid) * budget_bytes / YIELDED_BUDGET_DIVISOR;
        let free_bytes = budget_bytes.saturating_sub(all.hot_bytes);
        let spare_bytes = free_bytes.saturating_sub(yielded_bytes);
        let spilled_heap_bytes = policy::heap_bytes_if_loaded(report.spilled);
        // What fits may load, however busy the others are.
        let claim_bytes = if spilled_heap_bytes < spare_bytes {
            spare_bytes
        } else {
            budget_share.claim_bytes
        };
        let (limit_bytes, reach_entries) = self.weigh_heap(report, claim_bytes);
        let room_bytes = spare_bytes.min(limit_bytes.saturating_sub(own.hot_bytes));
        let over_bytes = all.hot_bytes.saturating_sub(budget_bytes);
        // Eviction starts only past some slack and ends at the budget, so it runs in batches.
        let slack_bytes = match self.work {
            Work::Evict => 0,
            _ => (budget_bytes / 64)
                .max(2 * REPORT_GROWTH_BYTES)
                .min(budget_bytes),
        };
        let frozen_limit_bytes = free_bytes + budget_share.heap_max_bytes / FROZEN_HEAP_DIVISOR;

        let growth_bytes = own.hot_bytes.saturating_sub(self.last.hot_bytes);

        directive.admit_below_bytes = 0;
        if room_bytes > 0 {
            directive.admit_below_bytes = own.hot_bytes + room_bytes;
            directive.report_after_bytes = (room_bytes / budget_share.backends)
                .clamp(MIN_REPORT_GROWTH_BYTES, REPORT_GROWTH_BYTES);
        }
        if over_bytes > slack_bytes && own.hot_bytes > 0 {
            let own_share = own.hot_bytes as f64 / all.hot_bytes as f64;
            self.excess_bytes = ((over_bytes as f64 * own_share) as u64).max(REPORT_GROWTH_BYTES);
            directive.work = Work::Evict;
            let urgency = (budget_share.danger_share / FULL_DANGER_SHARE).min(1.0);
            let urgent_bytes = (urgency * urgency * MAX_URGENT_BYTES) as u64;
            directive.owed_bytes = (2 * growth_bytes).max(urgent_bytes).min(self.excess_bytes);
        } else if all.frozen_bytes > frozen_limit_bytes && own.frozen_bytes > 0 {
            directive.work = Work::Park;
            // Most of what is parked had not been copied yet, and so frees nothing at once.
            directive.owed_bytes = 4 * own.frozen_bytes.saturating_sub(self.last.frozen_bytes);
        } else if free_bytes + slack_bytes < yielded_bytes {
            self.excess_bytes = yielded_bytes - free_bytes;
            directive.work = Work::Evict;
        } else if own.hot_bytes > limit_bytes.saturating_add(slack_bytes)
            && report.hot_entries > FEW_HOT_ENTRIES
        {
            self.excess_bytes = own.hot_bytes - limit_bytes;
            directive.work = Work::Evict;
        } else if report.spilled.entries > 0
            && (budget_share.relaxed
                || self.work == Work::Load
                || spilled_heap_bytes < room_bytes / REMNANT_DIVISOR)
            && spilled_heap_bytes < room_bytes
        {
            directive.work = Work::Load;
        } else if room_bytes > 0 && spilled_heap_bytes > room_bytes {
            let paced_bytes = PACED_ADMISSIONS * spilled_heap_bytes / report.spilled.entries.max(1);
            directive.admit_below_bytes = own.hot_bytes + room_bytes.min(paced_bytes);
        }

        if matches!(directive.work, Work::Evict | Work::Park) {
            directive.report_after_accesses = ACCESSES_BETWEEN_URGENT_SLICES;
        }
        // Short of danger, an entry that proves hot comes in while colder ones leave.
        if budget_bytes == 0 || budget_share.danger_share > FULL_DANGER_SHARE {
            self.admission.close();
        } else {
            self.admission.open(reach_entries, report.accesses);
        }
    }

    /// The most that the hot tables should take, and how many entries they could hold, if they may
    /// have so much more than now.
    fn weigh_heap(&mut self, report: Report, claim_bytes: u64) -> (u64, u64) {
        let hot_bytes = report.footprint.hot_bytes;
        let spilled_bytes = policy::heap_bytes_if_loaded(report.spilled);
        let more_share = (claim_bytes as f64 / spilled_bytes.max(1) as f64).min(1.0);
        let more_entries = (more_share * report.spilled.entries as f64) as u64;
        let reach_entries = report.hot_entries + more_entries;

        let saved = report.misses as f64 * self.reuse.forecast(more_entries);
        let (lookups, hits) = (report.hits + report.misses, report.hits as f64 + saved);
        self.hot_size_limit.note(lookups, hits, reach_entries);
        let (reach_bytes, state_bytes) = (hot_bytes + claim_bytes, hot_bytes + spilled_bytes);
        (
            self.hot_size_limit.limit_bytes(reach_bytes, state_bytes),
            reach_entries,
        )
    }

    fn roll_dice(&mut self, hot_bytes: u64, directive: &mut Directive) {
        let rng = &mut self.rng;
        directive.work = [Work::Rest, Work::Park, Work::Evict, Work::Load][rng.usize(..4)];
        self.excess_bytes = rng.u64(1..=hot_bytes.clamp(1, 16 << 10));
        if directive.work != Work::Load && rng.bool() {
            directive.admit_below_bytes = 0;
        }
        // Reports thin out as state grows, or a large job would do nothing but move it.
        let longest_gap = (hot_bytes >> 10).clamp(8, ACCESSES_BETWEEN_REPORTS.into());
        directive.report_after_accesses = rng.u32(1..=longest_gap as u32);
    }
}

fn spare_map_bytes(budget_share: BudgetShare) -> u64 {
    let free_bytes = (budget_share.budget_bytes).saturating_sub(budget_share.all.hot_bytes);
    (free_bytes / FREE_HEAP_PER_MAP_BYTE / budget_share.backends.max(1)).min(MAX_MAP_BYTES)
}

/// One record may take most of the budget. If several do so at once, eviction cannot keep up, and
/// each backend is then held to half of its share.
fn record_pin_bytes(budget_share: BudgetShare) -> u64 {
    let budget_bytes = budget_share.budget_bytes;
    if budget_share.all.hot_bytes > budget_bytes + budget_bytes / 8 {
        budget_bytes / 2 / budget_share.backends.max(1)
    } else {
        budget_bytes - budget_bytes / 8
    }
}
