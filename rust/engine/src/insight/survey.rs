//! Counts in, the figures for metrics out.

use std::collections::BTreeMap;

use super::HIT_TARGETS;
use super::advice::Prospect;
use super::rate::Rate;
use crate::store::Size;
use crate::tiering::{ReuseSampler, heap_bytes_if_loaded};

/// From this many entries on the heap, they tell what one of the state takes there.
const TELLING_ENTRIES: u64 = 256;
/// The target of the advice in the log, which comes when rates have settled, and then seldom.
const LOGGED_TARGET: usize = 1;
const FIRST_ADVICE_MS: u64 = 60_000;
const ADVICE_INTERVAL_MS: u64 = 900_000;
/// Room that lasts longer than this is not running out.
const MAX_FORECAST_SECONDS: f64 = 365.0 * 86_400.0;

type RecentRate = Rate<30_000>;
/// Spill files come and go with cleaning and checkpoints, which a forecast must look past.
type Trend = Rate<300_000>;

/// What one state or timer queue holds, and has done since it was opened.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// Its number in the store.
    pub state: u16,
    /// Its hot tables.
    pub heap: Size,
    /// Its entries in the store, with the bytes of their parts.
    pub spilled: Size,
    /// The chunks and elements of its split collections.
    pub spilled_parts: u64,
    /// Reads and writes of its entries.
    pub lookups: u64,
    /// Those that the heap could not serve.
    pub misses: u64,
    /// The misses that went to the store and read no record there.
    pub blind_misses: u64,
    /// Serialized to the store.
    pub written_bytes: u64,
    /// Deserialized from the store.
    pub read_bytes: u64,
}

/// What a survey needs to know besides the states.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings {
    /// What the backend could have of the heap budget, and does not use.
    pub spare_heap_bytes: u64,
    /// What is free on the disks and what is left of the quota, if the backend has spill files.
    pub room_bytes: Option<[u64; 2]>,
}

/// The recent rates of a state or of all, per second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rates {
    /// See [`Counts::lookups`].
    pub lookups: f64,
    /// See [`Counts::misses`].
    pub misses: f64,
    /// See [`Counts::written_bytes`].
    pub written_bytes: f64,
    /// See [`Counts::read_bytes`].
    pub read_bytes: f64,
    blind_misses: f64,
}

impl Rates {
    /// The share of lookups that the heap served. It is 1 if there were none.
    pub fn hit_rate(&self) -> f64 {
        (1.0 - self.misses / self.lookups.max(f64::MIN_POSITIVE)).max(0.0)
    }

    fn of([lookups, misses, blind_misses, written_bytes, read_bytes]: [f64; 5]) -> Self {
        Self {
            lookups,
            misses,
            written_bytes,
            read_bytes,
            blind_misses,
        }
    }
}

/// The result of a survey.
#[derive(Clone, Debug)]
pub struct Survey {
    /// Of all states together.
    pub total: Rates,
    /// In the order of their counts.
    pub states: Vec<Rates>,
    /// How much more heap would reach each of the [`HIT_TARGETS`].
    pub extra_heap_bytes: [u64; 3],
    /// When the disks or the quota will be full, if they are filling and the backend has files.
    pub seconds_until_full: Option<u64>,
}

/// Surveys one backend, about once a second. Times count from its creation.
pub struct Surveyor {
    name: String,
    spill_share: f64,
    advises: bool,
    rates: BTreeMap<u16, [RecentRate; 5]>,
    reads: RecentRate,
    room: Option<[Trend; 2]>,
    surveyed_at_ms: u64,
    advises_from_ms: u64,
}

impl Surveyor {
    /// `name` says in log lines whose state it is, and `spill_share` how much of a heap may be live.
    pub fn new(name: String, spill_share: f64, advises: bool) -> Self {
        Self {
            name,
            spill_share,
            advises,
            rates: BTreeMap::new(),
            reads: Rate::new(0, 0),
            room: None,
            surveyed_at_ms: 0,
            advises_from_ms: FIRST_ADVICE_MS,
        }
    }

    /// Takes the counts of all states.
    pub fn survey(
        &mut self,
        counts: &[Counts],
        reuse: &mut ReuseSampler,
        around: Surroundings,
        now_ms: u64,
    ) -> Survey {
        let rates: Vec<_> = counts.iter().map(|it| self.rates(it, now_ms)).collect();
        self.surveyed_at_ms = now_ms;
        // An empty `sum` is negative zero, whose bits do not pass for a count on the way to Java.
        let add_up = |n: usize| rates.iter().fold(0.0, |sum, it| sum + it[n]);
        let total = Rates::of(std::array::from_fn(add_up));
        let prospect = (self.advises)
            .then(|| self.prospect(counts, reuse, total, around.spare_heap_bytes, now_ms));
        let advise = |target| {
            prospect
                .as_ref()
                .map_or(0, |it| it.extra_heap_bytes(target))
        };
        let survey = Survey {
            total,
            states: rates.into_iter().map(Rates::of).collect(),
            extra_heap_bytes: HIT_TARGETS.map(advise),
            seconds_until_full: self.forecast(around.room_bytes, now_ms),
        };
        self.log_advice(&survey, now_ms);
        survey
    }

    fn rates(&mut self, counts: &Counts, now_ms: u64) -> [f64; 5] {
        let totals = [
            counts.lookups,
            counts.misses,
            counts.blind_misses,
            counts.written_bytes,
            counts.read_bytes,
        ];
        let unused = [Rate::new(self.surveyed_at_ms, 0); 5];
        let rates = self.rates.entry(counts.state).or_insert(unused);
        std::array::from_fn(|n| rates[n].note(now_ms, totals[n]))
    }

    fn prospect(
        &mut self,
        counts: &[Counts],
        reuse: &mut ReuseSampler,
        total: Rates,
        spare_bytes: u64,
        now_ms: u64,
    ) -> Prospect {
        let reads = self.reads.note(now_ms, reuse.reads());
        let spilled_entries = counts.iter().map(|it| it.spilled.entries).sum();
        Prospect {
            hit_rate: total.hit_rate(),
            curve: reuse.survey(spilled_entries),
            read_share: reads / (reads + total.blind_misses).max(f64::MIN_POSITIVE),
            spilled_entries,
            spilled_heap_bytes: counts.iter().map(spilled_heap_bytes).sum(),
            spare_bytes,
            usable_share: self.spill_share,
        }
    }

    fn forecast(&mut self, room_bytes: Option<[u64; 2]>, now_ms: u64) -> Option<u64> {
        let Some(room_bytes) = room_bytes else {
            self.room = None;
            return None;
        };
        let steady = room_bytes.map(|bytes| Trend::new(now_ms, bytes));
        (self.room.get_or_insert(steady).iter_mut().zip(room_bytes))
            .map(|(trend, bytes)| (bytes as f64, -trend.note(now_ms, bytes)))
            .filter(|(bytes, fall)| *bytes < fall * MAX_FORECAST_SECONDS)
            .map(|(bytes, fall)| (bytes / fall) as u64)
            .min()
    }

    fn log_advice(&mut self, survey: &Survey, now_ms: u64) {
        let [.., all_mib] = survey.extra_heap_bytes.map(|bytes| bytes >> 20);
        let extra_mib = survey.extra_heap_bytes[LOGGED_TARGET] >> 20;
        if extra_mib > 0 && now_ms >= self.advises_from_ms {
            self.advises_from_ms = now_ms + ADVICE_INTERVAL_MS;
            log::info!(
                "The heap serves {:.0}% of the accesses of {}. About {extra_mib} MiB more heap \
                 would serve {:.0}%, and {all_mib} MiB would hold all of its state",
                100.0 * survey.total.hit_rate(),
                self.name,
                100.0 * HIT_TARGETS[LOGGED_TARGET],
            );
        }
    }
}

fn spilled_heap_bytes(&Counts { heap, spilled, .. }: &Counts) -> f64 {
    if heap.entries < TELLING_ENTRIES {
        return heap_bytes_if_loaded(spilled) as f64;
    }
    // Large entries are the first to spill, so those on the heap may be too small a measure.
    (heap.bytes as f64 * spilled.entries as f64 / heap.entries as f64).max(spilled.bytes as f64)
}
