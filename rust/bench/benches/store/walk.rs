//! Visits to a store's entries in a seeded random order.

use std::time::{Duration, Instant};

/// So many calls are timed together, and then undone.
const BATCH: usize = 1000;

/// Each pass visits every entry once, in an order of its own.
pub struct Walk {
    numbers: Vec<u64>,
    next: usize,
    pass: u64,
    rng: fastrand::Rng,
}

impl Walk {
    pub fn new(entries: u64) -> Self {
        Self {
            numbers: (0..entries).collect(),
            next: 0,
            pass: 1,
            rng: fastrand::Rng::with_seed(1),
        }
    }

    /// Times `calls` calls of `timed`, which gets an entry's number and the pass, from 1 on.
    pub fn time(&mut self, calls: u64, timed: impl FnMut(u64, u64)) -> Duration {
        self.time_and_undo(calls, timed, |_| {})
    }

    /// As [`Self::time`], and after each batch calls `undo` for its entries, outside the timing.
    pub fn time_and_undo(
        &mut self,
        calls: u64,
        mut timed: impl FnMut(u64, u64),
        mut undo: impl FnMut(u64),
    ) -> Duration {
        let (mut left, mut elapsed) = (calls as usize, Duration::ZERO);
        while left > 0 {
            let (batch, pass) = self.draw(left.min(BATCH));
            let start = Instant::now();
            batch.iter().for_each(|&number| timed(number, pass));
            elapsed += start.elapsed();
            batch.iter().for_each(|&number| undo(number));
            left -= batch.len();
        }
        elapsed
    }

    /// The next few steps of a Fisher-Yates shuffle, and their pass.
    fn draw(&mut self, at_most: usize) -> (&[u64], u64) {
        let len = self.numbers.len();
        if self.next == len {
            (self.next, self.pass) = (0, self.pass + 1);
        }
        let batch = self.next..len.min(self.next + at_most);
        for position in batch.clone() {
            self.numbers.swap(position, self.rng.usize(position..len));
        }
        self.next = batch.end;
        (&self.numbers[batch], self.pass)
    }
}
