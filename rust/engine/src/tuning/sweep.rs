//! The sweep that a user sets: equal steps, and as many laps at each.

use std::ops::RangeInclusive;

use super::{Lap, Row, Table};

pub(super) struct Sweep {
    sizes: RangeInclusive<u32>,
    laps: u32,
    step: u32,
    round_trip: bool,
    table: Table,
}

impl Sweep {
    pub fn new(sizes: RangeInclusive<u32>, laps: u32, step: u32, round_trip: bool) -> Self {
        assert!(laps > 0 && step > 0, "a sweep must move");
        Self {
            table: Table::starting_at(*sizes.end()),
            sizes,
            laps,
            step,
            round_trip,
        }
    }

    pub fn size(&self) -> u32 {
        self.table.last().size
    }

    /// Returns the table if this lap ends the sweep.
    pub fn note(&mut self, lap: Lap) -> Option<Table> {
        let row = self.table.rows.last_mut().expect("a row");
        if row.rates.count() == self.laps {
            return None;
        }
        row.rates.add(lap.all.records_per_second());
        if row.rates.count() < self.laps {
            return None;
        }
        let next = row.size.checked_sub(self.step);
        if let Some(size) = next.filter(|size| self.sizes.contains(size)) {
            self.table.rows.push(Row::new(size));
            return None;
        }
        let ended = self.table.clone();
        if self.round_trip {
            self.table = Table::starting_at(*self.sizes.end());
        }
        Some(ended)
    }
}
