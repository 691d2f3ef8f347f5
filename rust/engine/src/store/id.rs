//! The name of a partition.

/// One state in one key group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartitionId {
    /// The state's number within its backend.
    pub state: u16,
    /// The key group's position within the backend's range.
    pub group: u16,
}

impl PartitionId {
    /// The state in the high 16 bits and the key group in the low ones, as Java names a partition.
    #[inline]
    pub fn to_bits(self) -> u32 {
        u32::from(self.state) << 16 | u32::from(self.group)
    }

    /// The reverse of [`Self::to_bits`].
    #[inline]
    pub fn from_bits(bits: u32) -> Self {
        Self {
            state: (bits >> 16) as u16,
            group: bits as u16,
        }
    }
}
