//! Searches, stays at what it has found while that holds, and gives way to the heap.

use std::ops::RangeInclusive;

use super::search::Search;
use super::{Lap, Row, Stats, Table, Tally};

/// Short laps are pooled into samples of this length. Alone they would show only the scheduler.
const SAMPLE_NANOS: u64 = 25_000_000;
/// The first samples pay for connections and for code that is not compiled yet.
const WARM_UP_SAMPLES: u32 = 4;

/// The load has changed if this many windows of so many samples in a row are off the chosen size's
/// mean, by both this share and this many standard errors.
const CHANGED_WINDOWS: u32 = 2;
const WINDOW_SAMPLES: u32 = 16;
const CHANGED_SHARE: f64 = 0.1;
const CHANGED_ERRORS: f64 = 3.0;
/// Another size may have become better without any change at this one. This is some twenty times
/// the length of a search.
const STALE_WINDOWS: u32 = 512;

/// A ring that holds less than this is not the heap's trouble, and would only become slow.
const HARMLESS_BYTES: u64 = 64 << 10;
/// How long the laps must be free of pressure before a search. The search itself may bring the
/// pressure back, so the wait doubles until one has ended.
const FIRST_CALM_NANOS: u64 = 5_000_000_000;
const LONGEST_CALM_NANOS: u64 = 128 * FIRST_CALM_NANOS;

/// Something that the log should tell.
pub(super) enum Event {
    Swept(Table),
    LoadChanged,
    Shrank,
    Calmed,
}

enum Phase {
    WarmingUp { samples: u32 },
    Searching(Search),
    Settled(Watch),
    Shrunk { size: u32, calm_nanos: u64 },
}

pub(super) struct Automatic {
    sizes: RangeInclusive<u32>,
    phase: Phase,
    sample: Tally,
    needed_calm_nanos: u64,
}

impl Automatic {
    pub fn new(sizes: RangeInclusive<u32>) -> Self {
        Self {
            sizes,
            phase: Phase::WarmingUp { samples: 0 },
            sample: Tally::default(),
            needed_calm_nanos: FIRST_CALM_NANOS,
        }
    }

    pub fn size(&self) -> u32 {
        match &self.phase {
            Phase::WarmingUp { .. } => *self.sizes.end(),
            Phase::Searching(search) => search.size(),
            Phase::Settled(watch) => watch.chosen.size,
            Phase::Shrunk { size, .. } => *size,
        }
    }

    pub fn note(&mut self, lap: Lap, heap_pressed: bool) -> Option<Event> {
        let held_bytes = lap.bytes / lap.all.records.max(1) * u64::from(self.size());
        if heap_pressed && held_bytes > HARMLESS_BYTES && self.size() > *self.sizes.start() {
            self.phase = Phase::Shrunk {
                size: (self.size() / 2).max(*self.sizes.start()),
                calm_nanos: 0,
            };
            self.sample = Tally::default();
            return Some(Event::Shrank);
        }
        match &mut self.phase {
            Phase::Shrunk { calm_nanos, .. } if heap_pressed => *calm_nanos = 0,
            Phase::Shrunk { calm_nanos, .. } if *calm_nanos < self.needed_calm_nanos => {
                *calm_nanos += lap.all.nanos;
            }
            Phase::Shrunk { .. } => {
                self.needed_calm_nanos = (2 * self.needed_calm_nanos).min(LONGEST_CALM_NANOS);
                self.search();
                return Some(Event::Calmed);
            }
            Phase::WarmingUp { samples } => {
                self.sample.pool(lap.full)?;
                *samples += 1;
                if *samples == WARM_UP_SAMPLES {
                    self.search();
                }
            }
            Phase::Searching(search) => {
                let table = search.note(self.sample.pool(lap.full)?)?;
                self.phase = Phase::Settled(Watch::new(table.choice()));
                self.needed_calm_nanos = FIRST_CALM_NANOS;
                return Some(Event::Swept(table));
            }
            Phase::Settled(watch) => {
                watch.note(self.sample.pool(lap.full)?);
                let changed = watch.off_windows == CHANGED_WINDOWS;
                if changed || watch.windows == STALE_WINDOWS {
                    self.search();
                }
                return changed.then_some(Event::LoadChanged);
            }
        }
        None
    }

    fn search(&mut self) {
        self.phase = Phase::Searching(Search::new(&self.sizes));
    }
}

impl Tally {
    /// Adds `more`. Once that makes a sample, returns its rate and starts the next.
    fn pool(&mut self, more: Self) -> Option<f64> {
        *self += more;
        (self.nanos >= SAMPLE_NANOS).then(|| std::mem::take(self).records_per_second())
    }
}

/// Compares the chosen size's rate with what it was in the search.
struct Watch {
    chosen: Row,
    window: Stats,
    windows: u32,
    off_windows: u32,
}

impl Watch {
    fn new(chosen: Row) -> Self {
        Self {
            chosen,
            window: Stats::default(),
            windows: 0,
            off_windows: 0,
        }
    }

    fn note(&mut self, rate: f64) {
        self.window.add(rate);
        if self.window.count() == WINDOW_SAMPLES {
            let (now, then) = (std::mem::take(&mut self.window), self.chosen.rates);
            let slack = (CHANGED_SHARE * then.mean()).max(CHANGED_ERRORS * now.error_against(then));
            let is_off = (now.mean() - then.mean()).abs() > slack;
            self.off_windows = if is_off { self.off_windows + 1 } else { 0 };
            self.windows += 1;
        }
    }
}
