//! Which partition of a queue takes which timers.

use std::mem;

use super::order::Rank;
use crate::store::space::heap_bytes;

struct Bucket {
    /// The least timer that it may have, of whose bytes the start is enough. The first bucket has no
    /// such bound.
    from_rank: Rank,
    from: Box<[u8]>,
    /// None of its timers is later.
    last_timestamp: u64,
    partition: u16,
}

/// The buckets in the order of their ranges, each known by its position.
#[derive(Default)]
pub(super) struct Buckets {
    all: Vec<Bucket>,
    /// The partitions that buckets have given up. Any other below `len()` plus their count is in use.
    spare: Vec<u16>,
    bound_bytes: usize,
}

impl Buckets {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Whether there are partitions for so many more.
    pub fn can_add(&self, count: usize) -> bool {
        self.len() + count <= usize::from(u16::MAX)
    }

    pub fn partition(&self, at: usize) -> u16 {
        self.all[at].partition
    }

    /// The bucket in which a timer belongs, if there is any.
    #[inline]
    pub fn find(&self, rank: Rank, timer: &[u8]) -> Option<usize> {
        let later = self.all.get(1..)?;
        Some(later.partition_point(|it| (it.from_rank, &*it.from) <= (rank, timer)))
    }

    /// As [`Self::find`], for a timer that is likely to be at this position or the next.
    #[inline]
    pub fn find_from(&self, near: usize, rank: Rank, timer: &[u8]) -> usize {
        let holds = |&at: &usize| {
            self.all.get(at).is_some_and(|it| it.from_rank < rank)
                && (self.all.get(at + 1)).is_none_or(|next| rank < next.from_rank)
        };
        let found = (near..near + 2).find(holds);
        found
            .or_else(|| self.find(rank, timer))
            .expect("there is a bucket")
    }

    /// Notes that a bucket has got a timer.
    #[inline]
    pub fn note(&mut self, at: usize, timestamp: u64) {
        let last = &mut self.all[at].last_timestamp;
        *last = timestamp.max(*last);
    }

    /// Adds an empty bucket, which takes the range of the one before it from a bound on.
    pub fn insert(&mut self, at: usize, from_rank: Rank, from: &[u8]) {
        let bucket = Bucket {
            from_rank,
            from: from.into(),
            last_timestamp: 0,
            partition: self.spare.pop().unwrap_or(self.len() as u16),
        };
        self.bound_bytes += heap_bytes(from.len());
        self.all.insert(at, bucket);
    }

    /// Ends a bucket's range after its last timestamp and adds a bucket for the rest, if a timer with
    /// this one would go there.
    pub fn close_before(&mut self, at: usize, timestamp: u64) -> bool {
        let last = self.all[at].last_timestamp;
        if timestamp > last {
            self.insert(at + 1, Rank::first_at(last + 1), &[]);
        }
        timestamp > last
    }

    /// Removes an empty bucket, and gives its range to the one after it.
    pub fn yield_to_next(&mut self, at: usize) {
        let [old, next] = (self.all.get_disjoint_mut([at, at + 1])).expect("there is a next one");
        mem::swap(&mut old.from, &mut next.from);
        next.from_rank = old.from_rank;
        self.remove(at);
    }

    /// Removes an empty bucket. Its range goes to the one before it, if there is one.
    pub fn remove(&mut self, at: usize) {
        let old = self.all.remove(at);
        self.bound_bytes -= heap_bytes(old.from.len());
        self.spare.push(old.partition);
        if self.all.is_empty() {
            *self = Self::default();
        }
    }

    pub fn heap_bytes(&self) -> usize {
        heap_bytes(self.all.capacity() * size_of::<Bucket>())
            + heap_bytes(self.spare.capacity() * size_of::<u16>())
            + self.bound_bytes
    }
}
