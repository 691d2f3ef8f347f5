//! The part of an index slot that says where a record is.

use super::extent::FULL_EXTENT_BYTES;
use super::record;

/// Where a record is, within its partition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Address {
    pub extent: usize,
    pub offset: usize,
}

impl Address {
    const EXTENT_BITS: u32 = 18;
    const OFFSET_BITS: u32 = (FULL_EXTENT_BYTES / record::ALIGN).ilog2();
    pub const BITS: u32 = Self::EXTENT_BITS + Self::OFFSET_BITS;
    pub const MAX_EXTENTS: usize = 1 << Self::EXTENT_BITS;

    #[inline]
    pub fn to_bits(self) -> u64 {
        ((self.extent << Self::OFFSET_BITS) | (self.offset / record::ALIGN)) as u64
    }

    /// Ignores the bits above [`Self::BITS`].
    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        Self {
            extent: (bits >> Self::OFFSET_BITS) as usize % Self::MAX_EXTENTS,
            offset: bits as usize % (1 << Self::OFFSET_BITS) * record::ALIGN,
        }
    }
}
