//! The extents of a partition that take new records.

/// Which of them takes a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tail {
    /// For a record that stays as it is.
    Final,
    /// For one whose compression is [deferred](super::deferral).
    Uncompressed,
}

#[derive(Default)]
pub(super) struct Tails([Option<u32>; 2]);

impl Tails {
    #[inline]
    pub fn get(&self, tail: Tail) -> Option<usize> {
        self.0[tail as usize].map(|extent| extent as usize)
    }

    pub fn set(&mut self, tail: Tail, extent: usize) {
        self.0[tail as usize] = Some(extent as u32);
    }

    /// Gives the extent no more records.
    pub fn close(&mut self, extent: usize) {
        for tail in &mut self.0 {
            tail.take_if(|it| *it as usize == extent);
        }
    }
}
