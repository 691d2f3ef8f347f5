//! The order of the timers in a queue's first bucket.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::prefix;
use crate::store::space::heap_bytes;

/// A copy of a timer. Copies sort as their bytes do.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Timer {
    prefix: u64,
    pub bytes: Box<[u8]>,
    pub group: u16,
}

impl Timer {
    pub fn new(bytes: &[u8], group: u16) -> Self {
        Self {
            prefix: prefix(bytes),
            bytes: bytes.into(),
            group,
        }
    }

    fn heap_bytes(&self) -> usize {
        heap_bytes(self.bytes.len())
    }
}

/// Empty, or else a copy of every timer of the first bucket and of some that it has lost.
#[derive(Default)]
pub(super) struct Front {
    timers: BinaryHeap<Reverse<Timer>>,
    copy_bytes: usize,
}

impl Front {
    pub fn of(timers: Vec<Timer>) -> Self {
        Self {
            copy_bytes: timers.iter().map(Timer::heap_bytes).sum(),
            timers: timers.into_iter().map(Reverse).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.timers.len()
    }

    pub fn push(&mut self, timer: Timer) {
        self.copy_bytes += timer.heap_bytes();
        self.timers.push(Reverse(timer));
    }

    /// The first timers in order, until their copies have this size.
    pub fn pop(&mut self, bytes: usize) -> Vec<Timer> {
        let (mut firsts, rest_bytes) = (Vec::new(), self.copy_bytes.saturating_sub(bytes));
        while let Some(Reverse(first)) = self.timers.pop() {
            self.copy_bytes -= first.heap_bytes();
            firsts.push(first);
            if self.copy_bytes <= rest_bytes {
                break;
            }
        }
        firsts
    }

    pub fn heap_bytes(&self) -> usize {
        heap_bytes(self.timers.capacity() * size_of::<Timer>()) + self.copy_bytes
    }
}
