//! Spilled timers. A queue is a state of its own, and a timer is a record that has its bytes as
//! the key and its key group as the value.
//!
//! The state's partitions are not key groups but *buckets*, each for one range of timers. Inside a
//! bucket they are in no order, so adding or deleting one costs what it does for any record, in
//! memory or in a file. Only the first bucket is put in order.

mod buckets;
mod front;
mod open;
mod order;

use self::buckets::Buckets;
use self::front::Front;
use self::open::OpenQueue;
pub use self::order::Ties;
use super::{Error, PartitionId, Stamp, Store};

/// The length of a timer's value.
pub(super) const VALUE_BYTES: u64 = size_of::<u16>() as u64;

/// What a queue keeps beside its records.
#[derive(Default)]
pub(super) struct TimerMetadata {
    ties: Ties,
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
    u16::from_be_bytes(*value.last_chunk().expect("a key group"))
}

impl Store {
    /// Adds a timer of key group `id.group` to the queue `id.state`. False if it was there.
    pub fn add_timer(&self, id: PartitionId, timer: &[u8], stamp: Stamp) -> Result<bool, Error> {
        self.change_queue(id.state, |queue| queue.add(timer, id.group, stamp))
    }

    /// Makes a state a queue, before any timer has come.
    pub fn declare_timers(&self, state: u16, ties: Ties) -> Result<(), Error> {
        self.change_set(|table| {
            let mut metadata = table.lend_timer_metadata(state);
            metadata.ties = ties;
            table.return_timer_metadata(state, metadata);
            Ok(())
        })
    }

    /// Adds those of a checkpoint's timers that the queue lacks.
    pub(super) fn restore_timers(
        &self,
        id: PartitionId,
        mut timers: Vec<&[u8]>,
    ) -> Result<(), Error> {
        // Neighbours in time share a bucket.
        timers.sort_by_cached_key(|timer| order::timestamp(timer));
        self.change_queue(id.state, |queue| queue.add_all(&timers, id.group))
    }

    /// Deletes a timer of key group `id.group` from the queue `id.state`. False if it was not there.
    pub fn remove_timer(&self, id: PartitionId, timer: &[u8]) -> Result<bool, Error> {
        self.change_queue(id.state, |queue| queue.remove(timer, id.group))
    }

    /// Takes the first few timers out for the heap, and returns them in order as a [`batch`](super::batch). Each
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
