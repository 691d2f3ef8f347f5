//! The order of the timers in a queue's first bucket.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::order::{Rank, Ties};
use crate::store::batch;
use crate::store::space::heap_bytes;

/// A timer's rank, its bytes and its key group.
type Latecomer = Reverse<(Rank, Box<[u8]>, u16)>;

/// Empty, or else a copy of every timer of the first bucket and of some that it has lost.
#[derive(Default)]
pub(super) struct Front {
    /// The records that the bucket had when it was read, as a batch in order. An allocation for
    /// each would cost more than sorting them.
    sorted: Vec<u8>,
    /// Where the first of them that is left starts.
    start: usize,
    latecomers: BinaryHeap<Latecomer>,
    latecomer_bytes: usize,
    len: usize,
    ties: Ties,
}

impl Front {
    /// Takes a batch of the bucket's records.
    pub fn of(records: &[u8], ties: Ties) -> Self {
        let timers = ties.sort(records);
        let mut sorted = Vec::with_capacity(records.len());
        for timer in &timers {
            batch::push(&mut sorted, timer.bytes, timer.value);
        }
        Self {
            sorted,
            len: timers.len(),
            ties,
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, rank: Rank, timer: &[u8], group: u16) {
        self.latecomer_bytes += heap_bytes(timer.len());
        self.latecomers.push(Reverse((rank, timer.into(), group)));
        self.len += 1;
    }

    /// The records of the first timers in order, as a batch that is just long enough to have
    /// `bytes`, or as all that are left.
    pub fn pop(&mut self, bytes: usize) -> Vec<u8> {
        let mut firsts = Vec::with_capacity(2 * bytes);
        while self.len > 0 && firsts.len() < bytes {
            let latecomer =
                (self.latecomers.peek()).map(|Reverse((rank, timer, _))| (*rank, &**timer));
            let next = batch::records(&self.sorted[self.start..]).next();
            let is_first = |&it: &_| {
                latecomer.is_none_or(|late| {
                    let sorted = self.ties.timer(it);
                    (sorted.rank, sorted.bytes) < late
                })
            };
            if let Some((timer, group)) = next.filter(is_first) {
                let len_before = firsts.len();
                batch::push(&mut firsts, timer, group);
                self.start += firsts.len() - len_before;
            } else {
                let Reverse((_, timer, group)) = self.latecomers.pop().expect("it was counted");
                self.latecomer_bytes -= heap_bytes(timer.len());
                batch::push(&mut firsts, &timer, &group.to_be_bytes());
            }
            self.len -= 1;
        }
        firsts
    }

    pub fn heap_bytes(&self) -> usize {
        heap_bytes(self.sorted.capacity())
            + heap_bytes(self.latecomers.capacity() * size_of::<Latecomer>())
            + self.latecomer_bytes
    }
}
