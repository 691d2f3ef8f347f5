//! One state's row of the key-group table: its partitions, and how much they hold.

use super::partition::Partition;
use super::record;
use super::sorted::SetCounts;

/// An amount of spilled state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The number of entries.
    pub entries: u64,
    /// The size of their records.
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct StateRow {
    /// A partition exists only while it holds something.
    pub partitions: Vec<Option<Box<Partition>>>,
    pub size: Size,
    pub loadable: bool,
    /// Present if the records are the pages of sorted sets.
    pub set: Option<SetCounts>,
    /// Whether it only repeats what another state has.
    pub derived: bool,
}

impl StateRow {
    pub fn entries(&self) -> u64 {
        match self.set {
            _ if self.derived => 0,
            Some(set) => set.members,
            None => self.size.entries,
        }
    }

    /// About how much it adds to a full checkpoint.
    pub fn snapshot_bytes(&self) -> u64 {
        match self.set {
            _ if self.derived => 0,
            Some(set) => set.key_bytes + 2 * set.members,
            None => self.size.bytes - self.size.entries * record::OVERHEAD_BYTES,
        }
    }

    /// The key groups that have entries.
    pub fn filled(&self) -> impl Iterator<Item = (u16, Size)> {
        let groups = (0..=u16::MAX).zip(&self.partitions);
        let sizes =
            groups.filter_map(|(group, partition)| Some((group, partition.as_ref()?.size())));
        sizes.filter(|(_, size)| size.entries > 0)
    }
}
