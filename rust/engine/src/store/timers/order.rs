//! The order in which spilled timers fire.

use super::group_in;
use crate::store::batch;

/// Of timers whose first eight bytes are equal, which comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ties {
    /// That with the lesser bytes, since these may be part of its priority.
    #[default]
    ByBytes,
    /// That of the lower key group. A large window then fires through one key group's files after the
    /// other, each of which the page cache can hold.
    ByKeyGroup,
}

/// What is compared before a timer's bytes. It mostly decides, and follows no pointer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub timestamp: u64,
    pub group: u16,
}

/// A record of a batch whose keys are timers. Such records sort as their timers fire.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Timer<'a> {
    pub rank: Rank,
    pub bytes: &'a [u8],
    /// It ends in the key group.
    pub value: &'a [u8],
}

impl Rank {
    pub fn first_at(timestamp: u64) -> Self {
        Self {
            timestamp,
            group: 0,
        }
    }
}

impl Ties {
    #[inline]
    pub(super) fn rank(self, timer: &[u8], group: u16) -> Rank {
        Rank {
            timestamp: timestamp(timer),
            group: if self == Self::ByKeyGroup { group } else { 0 },
        }
    }

    #[inline]
    pub(super) fn timer<'a>(self, (bytes, value): (&'a [u8], &'a [u8])) -> Timer<'a> {
        let rank = self.rank(bytes, group_in(value));
        Timer { rank, bytes, value }
    }

    /// The records of a batch, the earliest first.
    pub(super) fn sort(self, records: &[u8]) -> Vec<Timer<'_>> {
        let mut timers: Vec<_> = batch::records(records).map(|it| self.timer(it)).collect();
        timers.sort_unstable();
        timers
    }
}

/// The first eight bytes.
pub(super) fn timestamp(timer: &[u8]) -> u64 {
    let first = timer.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 8];
        padded[..timer.len()].copy_from_slice(timer);
        padded
    });
    u64::from_be_bytes(first)
}
