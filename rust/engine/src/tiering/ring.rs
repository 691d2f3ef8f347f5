//! The size of a backend's write-back ring, and the laps that a tuner finds it by.

use super::Report;
use crate::tuning::{Lap, Method, Tally, Tuner};

/// In a smaller ring most entries are watched. A larger one would outgrow the buckets of Java's
/// `WriteBackRing`. Its `SettingsReader` has these bounds too.
const LEAST_ENTRIES: u32 = 8;
const CAPACITY: u32 = 256;

/// How a write-back ring gets its size.
#[derive(Clone, Copy, Debug)]
pub enum RingSizing {
    /// It keeps so many entries.
    Fixed(u32),
    /// A tuner moves it between 8 and 256.
    Tuned(Method),
}

pub(super) enum Ring {
    Fixed(u32),
    Tuned(Box<TunedRing>),
}

impl Ring {
    pub fn new(owner: &str, sizing: RingSizing) -> Self {
        match sizing {
            RingSizing::Fixed(entries) => Self::Fixed(entries),
            RingSizing::Tuned(method) => Self::Tuned(Box::new(TunedRing::new(owner, method))),
        }
    }
}

/// Makes laps of a backend's reports. A lap ends with the first report by which the ring's capacity
/// has passed through it, and its time is the task's, since the ring has none of its own.
pub(super) struct TunedRing {
    name: String,
    tuner: Tuner,
    number: u64,
    lap: Lap,
}

impl TunedRing {
    fn new(owner: &str, method: Method) -> Self {
        let name = format!("the write-back ring of {owner}");
        Self {
            tuner: Tuner::new(name.clone(), LEAST_ENTRIES..=CAPACITY, method),
            name,
            number: 1,
            lap: Lap::default(),
        }
    }

    /// Returns the size from now on. A report that was not `due` may include a wait for input.
    pub fn note(&mut self, report: Report, due: bool, heap_pressed: bool) -> u32 {
        if report.misses > 0 {
            let part = Tally {
                records: report.misses,
                nanos: report.nanos,
            };
            self.lap.all += part;
            self.lap.bytes +=
                report.misses * (report.spilled.bytes / report.spilled.entries.max(1));
            if due {
                self.lap.full += part;
            }
        }
        if self.lap.all.records >= CAPACITY.into() {
            self.end_lap(heap_pressed);
        }
        self.tuner.size()
    }

    fn end_lap(&mut self, heap_pressed: bool) {
        let lap = std::mem::take(&mut self.lap);
        let reserve = CAPACITY - self.tuner.size();
        let size = CAPACITY - self.tuner.adjust(lap, heap_pressed);
        log::debug!(
            "Lap {} of {}: {} records, {} bytes, {} ns, reserve {reserve} of {CAPACITY}. The size \
             is now {size}",
            self.number,
            self.name,
            lap.all.records,
            lap.bytes,
            lap.all.nanos,
        );
        self.number += 1;
    }
}
