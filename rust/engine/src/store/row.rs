//! One state's row of the key-group table: its partitions, and how much they hold.

use super::collections::CollectionKind;
use super::partition::Partition;
use super::placement::{self, GuestSize};
use super::record;
use super::timers::{self, TimerMetadata};

/// An amount of spilled state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The number of entries.
    pub entries: u64,
    /// The size of their records, without compression.
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct StateRow {
    /// By their [places](placement). A partition exists only while it holds something.
    pub partitions: Vec<Option<Box<Partition>>>,
    /// By key group.
    pub guests: Vec<GuestSize>,
    pub size: Size,
    pub loadable: bool,
    pub kind: Kind,
}

/// What a state's records are.
#[derive(Default)]
pub(super) enum Kind {
    #[default]
    Entries,
    /// The roots of collections.
    Roots(CollectionKind),
    /// The pages of sorted sets, which only repeat what another state has.
    Pages { last_number: u64 },
    /// The metadata is away while the queue is being changed.
    Timers(Option<Box<TimerMetadata>>),
}

impl StateRow {
    pub fn entries(&self) -> u64 {
        match self.kind {
            Kind::Pages { .. } => 0,
            Kind::Entries | Kind::Roots(_) | Kind::Timers(_) => self.size.entries,
        }
    }

    /// About how much some of its records add to a full checkpoint, without compression.
    pub fn snapshot_bytes(&self, size: Size) -> u64 {
        let overhead_bytes = match self.kind {
            Kind::Pages { .. } => return 0,
            Kind::Entries | Kind::Roots(_) => record::OVERHEAD_BYTES,
            Kind::Timers(_) => record::OVERHEAD_BYTES + timers::VALUE_BYTES,
        };
        size.bytes.saturating_sub(size.entries * overhead_bytes)
    }

    /// The size of each key group that may have entries. A queue has no such sizes.
    pub fn groups(&self) -> impl Iterator<Item = (u16, Size)> {
        let owners = (0..)
            .zip(&self.partitions)
            .filter_map(|(place, partition)| {
                Some((placement::owner_of(place)?, partition.as_ref()?.size()))
            });
        owners.chain((0..).zip(self.guests.iter().map(|size| size.get())))
    }

    /// The key groups that have entries. All of a queue counts as the first.
    pub fn filled(&self) -> Vec<u16> {
        if matches!(self.kind, Kind::Timers(_)) {
            return vec![0; usize::from(self.size.entries > 0)];
        }
        let filled = self.groups().filter(|(_, size)| size.entries > 0);
        filled.map(|(group, _)| group).collect()
    }
}
