//! Counts in, the figures for metrics out.

use std::collections::BTreeMap;

use super::HIT_TARGETS;
use super::advice::{Advice, Bottleneck, Findings, TaskManager};
use super::prospect::Prospect;
use super::rate::{Rate, RecentRate};
use super::time::{Samples, TaskTime, TimeAccounts, TimeShares};
use crate::store::{Size, Stats};
use crate::tiering::{ReuseSampler, UnusedHeap, heap_bytes_if_loaded};

/// From this many entries on the heap, they tell what one of the state takes there.
const TELLING_ENTRIES: u64 = 256;
/// Advice needs this long a look at the task.
const FIRST_ADVICE_MS: u64 = 5_000;
/// It goes to the log when rates have settled, and then seldom.
const FIRST_LOGGED_ADVICE_MS: u64 = 60_000;
const ADVICE_INTERVAL_MS: u64 = 900_000;
/// Room that lasts longer than this is not running out.
const MAX_FORECAST_SECONDS: f64 = 365.0 * 86_400.0;

/// Spill files come and go with cleaning and checkpoints, which a forecast must look past.
type Trend = Rate<300_000>;

/// What one state or timer queue holds, and has done since it was opened.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts<'a> {
    /// Its name in the job.
    pub name: &'a str,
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
    /// Where the task has been found while it worked on this state.
    pub samples: Samples,
    /// Its hottest key's share of its lookups.
    pub hottest_share: f64,
}

/// What a survey needs to know besides the states.
#[derive(Clone, Copy, Debug, Default)]
pub struct Surroundings {
    /// What the backend could have of the heap budget, and does not use.
    pub spare_heap_bytes: u64,
    /// Why it does not.
    pub unused_heap: UnusedHeap,
    /// What its store holds and has done.
    pub store: Stats,
    /// What its task has done.
    pub task: TaskTime,
    /// Where it runs.
    pub task_manager: TaskManager,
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
    /// Its shares of the task's time.
    pub time: TimeShares,
    blind_misses: f64,
}

impl Rates {
    /// The share of lookups that the heap served. It is 1 if there were none.
    pub fn hit_rate(&self) -> f64 {
        (1.0 - self.misses / self.lookups.max(f64::MIN_POSITIVE)).max(0.0)
    }

    fn of(
        [lookups, misses, blind_misses, written_bytes, read_bytes]: [f64; 5],
        time: TimeShares,
    ) -> Self {
        Self {
            lookups,
            misses,
            written_bytes,
            read_bytes,
            time,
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
    /// What to change.
    pub advice: Advice,
}

/// Surveys one backend, about once a second. Times count from its creation.
pub struct Surveyor {
    name: String,
    spill_share: f64,
    advises: bool,
    rates: BTreeMap<u16, [RecentRate; 5]>,
    reads: RecentRate,
    file_reads: RecentRate,
    memory_reads: RecentRate,
    time: TimeAccounts,
    started_at_ms: Option<u64>,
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
            file_reads: Rate::new(0, 0),
            memory_reads: Rate::new(0, 0),
            time: TimeAccounts::new(),
            started_at_ms: None,
            room: None,
            surveyed_at_ms: 0,
            advises_from_ms: FIRST_LOGGED_ADVICE_MS,
        }
    }

    /// Takes the counts of all states. Each keeps its place from one survey to the next.
    pub fn survey(
        &mut self,
        counts: &[Counts<'_>],
        reuse: &mut ReuseSampler,
        around: Surroundings,
        now_ms: u64,
    ) -> Survey {
        let rates: Vec<_> = counts.iter().map(|it| self.rates(it, now_ms)).collect();
        self.surveyed_at_ms = now_ms;
        let (time, waits) =
            (self.time).note(around.task, counts.iter().map(|it| it.samples), now_ms);
        // An empty `sum` is negative zero, whose bits do not pass for a count on the way to Java.
        let add_up = |n: usize| rates.iter().fold(0.0, |sum, it| sum + it[n]);
        let total = Rates::of(std::array::from_fn(add_up), time.iter().sum());
        let states: Vec<_> = (rates.into_iter().zip(time))
            .map(|(rates, time)| Rates::of(rates, time))
            .collect();
        let prospect = (self.advises)
            .then(|| self.prospect(counts, reuse, total, around.spare_heap_bytes, now_ms));
        let extra_heap_bytes = HIT_TARGETS.map(|target| {
            prospect
                .as_ref()
                .map_or(0, |it| it.extra_heap_bytes(target))
        });
        let findings = Findings {
            counts,
            rates: &states,
            total,
            waits,
            around,
            extra_heap_bytes,
            file_reads_per_second: self.file_reads.note(now_ms, around.store.file_reads),
            memory_reads_per_second: self.memory_reads.note(now_ms, around.store.memory_reads),
        };
        Survey {
            advice: self.advise(&findings, now_ms),
            total,
            states,
            extra_heap_bytes,
            seconds_until_full: self.forecast(around.room_bytes, now_ms),
        }
    }

    fn rates(&mut self, counts: &Counts<'_>, now_ms: u64) -> [f64; 5] {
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
        counts: &[Counts<'_>],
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

    fn advise(&mut self, findings: &Findings<'_>, now_ms: u64) -> Advice {
        let none = |text: &str| Advice::without_remedy(Bottleneck::None, text.to_owned());
        if !self.advises {
            return none(
                "There is no advice, since state.backend.spillable.metrics.insights is none.",
            );
        } else if now_ms < *self.started_at_ms.get_or_insert(now_ms) + FIRST_ADVICE_MS {
            return none("It is too early for advice.");
        }
        let advice = findings.advise();
        if advice.bottleneck != Bottleneck::None && now_ms >= self.advises_from_ms {
            self.advises_from_ms = now_ms + ADVICE_INTERVAL_MS;
            log::info!("Advice for {}: {}", self.name, advice.text);
        }
        advice
    }
}

fn spilled_heap_bytes(&Counts { heap, spilled, .. }: &Counts<'_>) -> f64 {
    if heap.entries < TELLING_ENTRIES {
        return heap_bytes_if_loaded(spilled) as f64;
    }
    // Large entries are the first to spill, so those on the heap may be too small a measure.
    (heap.bytes as f64 * spilled.entries as f64 / heap.entries as f64).max(spilled.bytes as f64)
}
