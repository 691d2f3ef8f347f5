//! Laps in, reserves out, and a line in the log for whatever is decided.

use std::ops::{AddAssign, RangeInclusive};

use super::Table;
use super::automatic::{Automatic, Event};
use super::sweep::Sweep;

/// Some records, and the time that they took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// How many there were.
    pub records: u64,
    /// Their time together.
    pub nanos: u64,
}

impl Tally {
    pub(super) fn records_per_second(self) -> f64 {
        self.records as f64 * 1e9 / self.nanos.max(1) as f64
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.records += more.records;
        self.nanos += more.nanos;
    }
}

/// What went through a ring in one lap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lap {
    /// The whole lap.
    pub all: Tally,
    /// The bytes of all its records.
    pub bytes: u64,
    /// The part in which the ring was full. The rest waited for input, and says nothing of the size.
    pub full: Tally,
}

/// How a tuner moves.
#[derive(Clone, Copy, Debug)]
pub enum Method {
    /// Settles on the steadiest size whose mean is within noise of the best, sweeps again when the
    /// load changes, and shrinks under heap pressure.
    Automatic,
    /// Raises the reserve in equal steps, whatever it measures.
    Sweep {
        /// The laps at each size.
        laps: u32,
        /// By how much the reserve rises.
        step: u32,
        /// Whether to start over after the smallest size, or to stay there.
        round_trip: bool,
    },
}

enum Mover {
    Automatic(Automatic),
    Sweep(Sweep),
}

/// Sizes one ring, starting with a reserve of zero.
pub struct Tuner {
    name: String,
    capacity: u32,
    mover: Mover,
    table: Option<Table>,
}

impl Tuner {
    /// `sizes` ends at the ring's capacity. `name` says in log lines which ring it is.
    pub fn new(name: String, sizes: RangeInclusive<u32>, method: Method) -> Self {
        assert!(*sizes.start() > 0 && !sizes.is_empty(), "a ring needs room");
        Self {
            name,
            capacity: *sizes.end(),
            mover: match method {
                Method::Automatic => Mover::Automatic(Automatic::new(sizes)),
                Method::Sweep {
                    laps,
                    step,
                    round_trip,
                } => Mover::Sweep(Sweep::new(sizes, laps, step, round_trip)),
            },
            table: None,
        }
    }

    /// The size for the lap that is under way.
    pub fn size(&self) -> u32 {
        match &self.mover {
            Mover::Automatic(automatic) => automatic.size(),
            Mover::Sweep(sweep) => sweep.size(),
        }
    }

    /// Takes the lap that has ended, and returns the reserve for the next.
    pub fn adjust(&mut self, lap: Lap, heap_pressed: bool) -> u32 {
        let event = match &mut self.mover {
            Mover::Automatic(automatic) => automatic.note(lap, heap_pressed),
            Mover::Sweep(sweep) => sweep.note(lap).map(Event::Swept),
        };
        let (name, size) = (&self.name, self.size());
        match event {
            Some(Event::Swept(table)) => {
                log::info!(
                    "Sweep ended for {name}: the steadiest size within noise of the best is {}, \
                     and the size is now {size}\n{table}",
                    table.choice().size
                );
                self.table = Some(table);
            }
            Some(Event::LoadChanged) => log::info!("Sweep began for {name}: the load has changed"),
            Some(Event::Calmed) => log::info!("Sweep began for {name}: the heap has room again"),
            Some(Event::Shrank) => {
                log::info!("Size fell to {size} for {name}: the heap is under pressure");
            }
            None => {}
        }
        self.capacity - size
    }

    /// The table of the last sweep that has ended, once.
    pub fn take_table(&mut self) -> Option<Table> {
        self.table.take()
    }
}
