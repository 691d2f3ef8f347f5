//! The automatic sweep, which spends its samples on the sizes that may win.
//!
//! It halves the size until that clearly hurts, and then closes in on the best one. The sizes of
//! one step take turns, one sample each, so that a machine that drifts favours none of them. Drift
//! between two steps can still favour a neighbour of the best size.

use std::ops::RangeInclusive;

use super::{Row, Table};

/// Every size gets this many samples,
const MIN_SAMPLES: u32 = 4;
/// and up to this many while it is within noise of the best.
const MAX_SAMPLES: u32 = 24;
/// Below a size that gives less than this share of the best, none is tried.
const HOPELESS_SHARE: f64 = 0.2;
/// Each halves the gaps beside the best size, which leaves them at 4%.
const REFINEMENTS: u32 = 4;

pub(super) struct Search {
    least_size: u32,
    table: Table,
    current: usize,
    refinements: u32,
}

impl Search {
    pub fn new(sizes: &RangeInclusive<u32>) -> Self {
        Self {
            least_size: *sizes.start(),
            table: Table::starting_at(*sizes.end()),
            current: 0,
            refinements: 0,
        }
    }

    pub fn size(&self) -> u32 {
        self.table.rows[self.current].size
    }

    /// Takes a sample of the current size, and returns the table if no more are needed.
    pub fn note(&mut self, rate: f64) -> Option<Table> {
        self.table.rows[self.current].rates.add(rate);
        self.descend();
        loop {
            if let Some(next) = self.next_due() {
                self.current = next;
                return None;
            } else if self.refinements == REFINEMENTS {
                return Some(self.table.clone());
            }
            self.refine();
        }
    }

    fn descend(&mut self) {
        let Row { size, rates } = self.table.last();
        let hopeful = rates.mean() >= HOPELESS_SHARE * self.table.best().rates.mean();
        if hopeful && rates.count() > 0 && size > self.least_size {
            let half = (size / 2).max(self.least_size);
            self.table.rows.push(Row::new(half));
        }
    }

    fn next_due(&self) -> Option<usize> {
        let (rows, best) = (self.table.rows(), self.table.best());
        let is_due = |row: Row| match row.rates.count() {
            ..MIN_SAMPLES => true,
            MIN_SAMPLES..MAX_SAMPLES => row.is_within_noise_of(best),
            _ => false,
        };
        (1..=rows.len())
            .map(|ahead| (self.current + ahead) % rows.len())
            .find(|&at| is_due(rows[at]))
    }

    /// Adds the sizes that lie halfway, by ratio, between the best and its neighbours.
    fn refine(&mut self) {
        self.refinements += 1;
        let best_size = self.table.best().size;
        let rows = &mut self.table.rows;
        for at in (1..rows.len()).rev() {
            let ends = [rows[at - 1].size, rows[at].size];
            let middle = (f64::from(ends[0]) * f64::from(ends[1])).sqrt().round() as u32;
            if ends.contains(&best_size) && !ends.contains(&middle) {
                rows.insert(at, Row::new(middle));
            }
        }
    }
}
