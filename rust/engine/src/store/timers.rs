//! Spilled timers. A queue is a state of its own, with one sorted set for all key groups.

use super::page::Page;
use super::sorted::SortedSet;
use super::{Error, PartitionId, Stamp, Store, batch};

/// The partition that has the pages of a queue.
pub(super) fn pages_of(state: u16) -> PartitionId {
    PartitionId { state, group: 0 }
}

/// Calls `visit` with the bytes, the key group and the stamp of each timer in a batch of pages.
pub(super) fn for_each_in(pages: &[u8], mut visit: impl FnMut(&[u8], u16, Stamp)) {
    let pages = batch::records(pages).map(|(_, stored)| Page(stored));
    for leaf in pages.filter(|page| page.level() == 0) {
        for (timer, value) in leaf.entries() {
            let (group, stamp) = parse(value);
            visit(timer, group, stamp);
        }
    }
}

/// A timer's value is its stamp and then its key group, both big-endian.
fn parse(value: &[u8]) -> (u16, Stamp) {
    let [stamp @ .., high, low] = <[u8; 6]>::try_from(value).expect("a timer's value");
    (
        u16::from_be_bytes([high, low]),
        Stamp(u32::from_be_bytes(stamp)),
    )
}

impl Store {
    /// Adds a timer of key group `id.group` to the queue `id.state`. False if it was there.
    pub fn add_timer(&self, id: PartitionId, timer: &[u8], stamp: Stamp) -> Result<bool, Error> {
        let ([a, b, c, d], [e, f]) = (stamp.0.to_be_bytes(), id.group.to_be_bytes());
        self.change_set(|table| {
            SortedSet::new(table, pages_of(id.state)).insert(timer, &[a, b, c, d, e, f])
        })
    }

    /// Deletes a timer. False if it was not there.
    pub fn remove_timer(&self, state: u16, timer: &[u8]) -> Result<bool, Error> {
        self.change_set(|table| {
            let removed = SortedSet::new(table, pages_of(state)).remove(timer, parse)?;
            if let Some((group, stamp)) = removed {
                table.log_deletion(PartitionId { state, group }, timer, stamp);
            }
            Ok(removed.is_some())
        })
    }

    /// Takes the first few timers out for the heap, and returns them in order as a [`batch`]. Each
    /// value starts with the timer's stamp as a big-endian number.
    pub fn take_first_timers(&self, state: u16) -> Result<Vec<u8>, Error> {
        let leaf = self.change_set(|table| SortedSet::new(table, pages_of(state)).take_first())?;
        let mut timers = Vec::new();
        for (timer, value) in leaf.iter().flat_map(Page::entries) {
            batch::push(&mut timers, timer, value);
        }
        Ok(timers)
    }
}
