//! Spilled timers. A queue is a state of its own, and a timer is a record that has its bytes as
//! the key and its key group as the value.
//!
//! The state's partitions are not key groups but *buckets*, each for one range of timers. Inside a
//! bucket they are in no order, so adding or deleting one costs what it does for any record, in
//! memory or in a file. Only the first bucket is put in order.

mod buckets;
mod front;
mod open;

use self::buckets::Buckets;
use self::front::Front;
use self::open::OpenQueue;
use super::{Error, PartitionId, Stamp, Store, batch};

/// The length of a timer's value.
pub(super) const VALUE_BYTES: u64 = size_of::<u16>() as u64;

/// What a queue keeps beside its records.
#[derive(Default)]
pub(super) struct TimerMetadata {
    buckets: Buckets,
    front: Front,
}

impl TimerMetadata {
    fn heap_bytes(&self) -> usize {
        self.buckets.heap_bytes() + self.front.heap_bytes()
    }
}

/// The key group in a timer's value.
pub(super) fn group_in(value: &[u8]) -> u16 {
    u16::from_be_bytes(value.try_into().expect("a key group"))
}

/// A record of a batch whose keys are timers. Such records sort as their timers do.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Timer<'a> {
    prefix: u64,
    bytes: &'a [u8],
    value: &'a [u8],
}

/// The records of such a batch, the earliest first.
fn in_order(records: &[u8]) -> Vec<Timer<'_>> {
    let mut timers: Vec<_> = batch::records(records)
        .map(|(bytes, value)| Timer {
            prefix: prefix(bytes),
            bytes,
            value,
        })
        .collect();
    timers.sort_unstable();
    timers
}

/// The first eight bytes, which are the timestamp. Comparing these first follows no pointer.
fn prefix(timer: &[u8]) -> u64 {
    let first = timer.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 8];
        padded[..timer.len()].copy_from_slice(timer);
        padded
    });
    u64::from_be_bytes(first)
}

impl Store {
    /// Adds a timer of key group `id.group` to the queue `id.state`. False if it was there.
    pub fn add_timer(&self, id: PartitionId, timer: &[u8], stamp: Stamp) -> Result<bool, Error> {
        self.change_queue(id.state, |queue| queue.add(timer, id.group, stamp))
    }

    /// Makes a state a queue, before any timer has come.
    pub fn declare_timers(&self, state: u16) -> Result<(), Error> {
        self.change_queue(state, |_| Ok(()))
    }

    /// Adds those of a checkpoint's timers that the queue lacks.
    pub(super) fn restore_timers(
        &self,
        id: PartitionId,
        mut timers: Vec<&[u8]>,
    ) -> Result<(), Error> {
        // Neighbours in time share a bucket.
        timers.sort_by_cached_key(|timer| prefix(timer));
        self.change_queue(id.state, |queue| queue.add_all(&timers, id.group))
    }

    /// Deletes a timer of key group `id.group` from the queue `id.state`. False if it was not there.
    pub fn remove_timer(&self, id: PartitionId, timer: &[u8]) -> Result<bool, Error> {
        self.change_queue(id.state, |queue| queue.remove(timer, id.group))
    }

    /// Takes the first few timers out for the heap, and returns them in order as a [`batch`]. Each
    /// value is the timer's stamp and then its key group, both big-endian.
    pub fn take_first_timers(&self, state: u16) -> Result<Vec<u8>, Error> {
        self.change_queue(state, |queue| queue.take_first())
    }

    fn change_queue<T>(
        &self,
        state: u16,
        change: impl FnOnce(&mut OpenQueue<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.change_set(|table| {
            let mut metadata = table.lend_timer_metadata(state);
            let bytes_before = metadata.heap_bytes();
            let outcome = change(&mut OpenQueue::new(self, table, state, &mut metadata));
            table.account(bytes_before, metadata.heap_bytes());
            table.return_timer_metadata(state, metadata);
            outcome
        })
    }
}
