//! When an entry last changed, for incremental checkpoints.

/// Counts checkpoint barriers. A restore runs in epoch 0.
pub type Epoch = u32;

/// The epoch of an entry's last change, and whether the entry was born in that epoch. It stays
/// with the entry when that moves between tiers. Java's `Stamps` has the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(pub u32);

impl Stamp {
    /// For an entry that did not exist when `epoch` began. No checkpoint needs to hear of its
    /// deletion before that epoch ends.
    #[inline]
    pub fn born(epoch: Epoch) -> Self {
        Self(epoch << 1 | 1)
    }

    /// The stamp after a change.
    #[inline]
    pub fn changed(self, now: Epoch) -> Self {
        Self(now << 1 | u32::from(self == Self::born(now)))
    }

    /// The epoch of the last change.
    #[inline]
    pub fn epoch(self) -> Epoch {
        self.0 >> 1
    }
}
