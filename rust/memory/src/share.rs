//! A count of bytes to which several owners contribute.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The sum of its [`Share`]s. Clones are the same sum.
#[derive(Clone, Default)]
pub struct Total(Arc<AtomicUsize>);

impl Total {
    /// The sum at this moment.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    /// A new part, of no bytes.
    pub fn share(&self) -> Share {
        Share {
            total: self.clone(),
            bytes: 0,
        }
    }
}

/// One owner's part of a [`Total`]. It leaves the sum when it is dropped.
pub struct Share {
    total: Total,
    bytes: usize,
}

impl Share {
    /// This part alone.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Notes that something in this part has changed its size.
    #[inline]
    pub fn change(&mut self, from_bytes: usize, to_bytes: usize) {
        if from_bytes != to_bytes {
            self.bytes = self.bytes + to_bytes - from_bytes;
            let difference = to_bytes.wrapping_sub(from_bytes);
            self.total.0.fetch_add(difference, Ordering::Relaxed);
        }
    }

    /// Makes this part larger.
    pub fn add(&mut self, bytes: usize) {
        self.change(0, bytes);
    }

    /// Makes this part smaller.
    pub fn subtract(&mut self, bytes: usize) {
        self.change(bytes, 0);
    }

    /// Gives this part a new size.
    pub fn set(&mut self, bytes: usize) {
        self.change(self.bytes, bytes);
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}
