//! The third step. The backends share the budget: this is what they take together, and who gives way to whom.

use slab::Slab;

/// Access rates are means over about this long.
const RATE_MEMORY_MS: f64 = 2000.0;
/// Hot state gives way to state whose bytes are used this many times as often. Once the two have
/// changed places, the first would have to become this much busier than the second to get back.
const YIELD_RATIO: f64 = 8.0;
/// A backend that has not reported for this long is stuck in a record, and wants no heap.
const BID_LIFE_MS: u64 = 2000;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The hot tables.
    pub hot_bytes: u64,
    /// What only snapshots still hold.
    pub frozen_bytes: u64,
}

impl Footprint {
    pub(super) fn total_bytes(self) -> u64 {
        self.hot_bytes + self.frozen_bytes
    }
}

/// What a backend says of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct BackendUsage {
    /// The heap that it takes.
    pub footprint: Footprint,
    /// The part of its hot bytes that is in objects which the collector never moves, and for each of
    /// which it must find free regions in a row.
    pub unmovable_bytes: u64,
    /// The hot objects that it has replaced, removed or evicted since it last said.
    pub dropped_bytes: u64,
    /// Its accesses to either tier since it last said.
    pub accesses: u64,
    /// The time that those took, by its own clock.
    pub nanos: u64,
    /// The heap that its spilled entries would take.
    pub spilled_heap_bytes: u64,
}

/// Some backends taken together. Copies of Spillway in one JVM tell each other theirs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The heap that they take.
    pub footprint: Footprint,
    /// All that they have ever dropped.
    pub dropped_bytes: u64,
    /// The lowest budget that any of their class loaders has arrived at.
    pub budget_bytes: u64,
    /// The most accesses a second and byte among those that have spilled.
    pub best_bid: f64,
    /// The lowest spill threshold.
    pub spill_share: f64,
    /// The lowest load threshold.
    pub load_share: f64,
}

impl Summary {
    /// No backends.
    pub const NONE: Self = Self {
        footprint: Footprint {
            hot_bytes: 0,
            frozen_bytes: 0,
        },
        dropped_bytes: 0,
        budget_bytes: u64::MAX,
        best_bid: 0.0,
        spill_share: 1.0,
        load_share: 1.0,
    };

    /// Both together.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            footprint: Footprint {
                hot_bytes: self.footprint.hot_bytes + other.footprint.hot_bytes,
                frozen_bytes: self.footprint.frozen_bytes + other.footprint.frozen_bytes,
            },
            dropped_bytes: self.dropped_bytes + other.dropped_bytes,
            budget_bytes: self.budget_bytes.min(other.budget_bytes),
            best_bid: self.best_bid.max(other.best_bid),
            spill_share: self.spill_share.min(other.spill_share),
            load_share: self.load_share.min(other.load_share),
        }
    }
}

/// Names a backend that has joined a [`HeapBudget`](super::HeapBudget).
#[derive(Clone, Copy, Debug)]
pub struct MemberId(usize);

pub(super) struct Member {
    pub thresholds: Thresholds,
    pub consumed_id: u64,
    pub checked_at_ms: Option<u64>,
    /// The last result that it consumed was above its threshold. That stops the budget's growth.
    pub gc_is_slow: bool,
    footprint: Footprint,
    unmovable_bytes: u64,
    reported_at_ms: u64,
    accesses_per_second: f64,
    bid: f64,
}

impl Member {
    fn bid(&self, now_ms: u64) -> f64 {
        let is_bidding = now_ms < self.reported_at_ms + BID_LIFE_MS;
        if is_bidding { self.bid } else { 0.0 }
    }
}

pub(super) struct Members {
    own: Slab<Member>,
    dropped_bytes: u64,
    /// The backends of other class loaders.
    neighbours: Summary,
    /// Unlike their sum, this does not fall when one of them goes.
    dropped_by_neighbours_bytes: u64,
}

impl Members {
    pub fn new() -> Self {
        Self {
            own: Slab::new(),
            dropped_bytes: 0,
            neighbours: Summary::NONE,
            dropped_by_neighbours_bytes: 0,
        }
    }

    pub fn join(&mut self, thresholds: Thresholds) -> MemberId {
        MemberId(self.own.insert(Member {
            thresholds,
            consumed_id: 0,
            checked_at_ms: None,
            gc_is_slow: false,
            footprint: Footprint::default(),
            unmovable_bytes: 0,
            reported_at_ms: 0,
            accesses_per_second: 0.0,
            bid: 0.0,
        }))
    }

    pub fn leave(&mut self, id: MemberId) {
        self.dropped_bytes += self.own.remove(id.0).footprint.total_bytes();
    }

    pub fn set_neighbours(&mut self, new: Summary) {
        let old = std::mem::replace(&mut self.neighbours, new);
        let shrunk_bytes = old
            .footprint
            .total_bytes()
            .saturating_sub(new.footprint.total_bytes());
        self.dropped_by_neighbours_bytes += new
            .dropped_bytes
            .saturating_sub(old.dropped_bytes)
            .max(shrunk_bytes);
    }

    pub fn get(&mut self, id: MemberId) -> &mut Member {
        &mut self.own[id.0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Member> {
        self.own.iter().map(|(_, member)| member)
    }

    pub fn unmovable_bytes(&self) -> u64 {
        self.iter().map(|member| member.unmovable_bytes).sum()
    }

    pub fn record(&mut self, id: MemberId, usage: BackendUsage, now_ms: u64) {
        let member = &mut self.own[id.0];
        member.footprint = usage.footprint;
        member.unmovable_bytes = usage.unmovable_bytes;
        self.dropped_bytes += usage.dropped_bytes;

        member.reported_at_ms = now_ms;
        let elapsed_ms = usage.nanos as f64 / 1e6;
        member.accesses_per_second *= (-elapsed_ms / RATE_MEMORY_MS).exp();
        member.accesses_per_second += usage.accesses as f64 * 1000.0 / RATE_MEMORY_MS;
        member.bid = match usage.spilled_heap_bytes {
            0 => 0.0,
            bytes => member.accesses_per_second / (bytes + member.footprint.hot_bytes) as f64,
        };
    }

    /// Whether the backend's hot state is idle beside what another one has had to spill.
    pub fn is_outbid(&self, id: MemberId, best_bid: f64) -> bool {
        let member = &self.own[id.0];
        // Rates fade but never reach zero, so the last one to have been used must not win for ever.
        YIELD_RATIO * (member.accesses_per_second + 1.0)
            < best_bid * member.footprint.hot_bytes as f64
    }

    /// Backends that have spilled share by their accesses. Of other class loaders too little is
    /// known, so all that they hold counts as to be won.
    pub fn claim_bytes(&self, id: MemberId, budget_bytes: u64, best_bid: f64, now_ms: u64) -> u64 {
        let own = &self.own[id.0];
        let (mut held_bytes, mut rival_rate) = (own.footprint.hot_bytes, 0.0);
        for (other, member) in self.own.iter().filter(|(other, _)| *other != id.0) {
            if !self.is_outbid(MemberId(other), best_bid) {
                held_bytes += member.footprint.hot_bytes;
            }
            if member.bid(now_ms) > 0.0 {
                rival_rate += member.accesses_per_second;
            }
        }
        let own_rate = own.accesses_per_second + 1.0;
        (budget_bytes.saturating_sub(held_bytes) as f64 * own_rate / (own_rate + rival_rate)) as u64
    }

    pub fn own(&self, now_ms: u64) -> Summary {
        let start = Summary {
            dropped_bytes: self.dropped_bytes,
            ..Summary::NONE
        };
        self.iter().fold(start, |all, member| {
            all.and(Summary {
                footprint: member.footprint,
                best_bid: member.bid(now_ms),
                spill_share: member.thresholds.spill_share,
                load_share: member.thresholds.load_share,
                ..Summary::NONE
            })
        })
    }

    pub fn all(&self, now_ms: u64) -> Summary {
        self.own(now_ms).and(Summary {
            dropped_bytes: self.dropped_by_neighbours_bytes,
            ..self.neighbours
        })
    }
}
