//! Which partition of a queue takes which timers.

use std::mem;

use super::prefix;
use crate::store::space::heap_bytes;

struct Bucket {
    /// The least timer that it may have. The first bucket has no such bound.
    from: Box<[u8]>,
    from_prefix: u64,
    /// None of its timers has a higher prefix.
    last_prefix: u64,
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
    pub fn find(&self, timer: &[u8]) -> Option<usize> {
        let wanted = (prefix(timer), timer);
        let later = self.all.get(1..)?;
        Some(later.partition_point(|it| (it.from_prefix, &*it.from) <= wanted))
    }

    /// As [`Self::find`], for a timer that is likely to be at this position or the next.
    #[inline]
    pub fn find_from(&self, near: usize, timer: &[u8]) -> usize {
        let wanted = prefix(timer);
        let holds = |&at: &usize| {
            self.all.get(at).is_some_and(|it| it.from_prefix < wanted)
                && (self.all.get(at + 1)).is_none_or(|next| wanted < next.from_prefix)
        };
        let found = (near..near + 2).find(holds);
        found
            .or_else(|| self.find(timer))
            .expect("there is a bucket")
    }

    /// Notes that a bucket has got a timer.
    #[inline]
    pub fn note(&mut self, at: usize, timer: &[u8]) {
        let last = &mut self.all[at].last_prefix;
        *last = prefix(timer).max(*last);
    }

    /// Adds an empty bucket, which takes the range of the one before it from `from` on.
    pub fn insert(&mut self, at: usize, from: &[u8]) {
        let bucket = Bucket {
            from: from.into(),
            from_prefix: prefix(from),
            last_prefix: 0,
            partition: self.spare.pop().unwrap_or(self.len() as u16),
        };
        self.bound_bytes += heap_bytes(from.len());
        self.all.insert(at, bucket);
    }

    /// Ends a bucket's range after its last timestamp and adds a bucket for the rest, if the timer
    /// would go there.
    pub fn close_before(&mut self, at: usize, timer: &[u8]) -> bool {
        let last_prefix = self.all[at].last_prefix;
        let is_later = prefix(timer) > last_prefix;
        if is_later {
            let next = last_prefix + 1;
            let zeros = next.trailing_zeros() as usize / 8;
            self.insert(at + 1, &next.to_be_bytes()[..8 - zeros]);
        }
        is_later
    }

    /// Removes an empty bucket, and gives its range to the one after it.
    pub fn yield_to_next(&mut self, at: usize) {
        let [old, next] = (self.all.get_disjoint_mut([at, at + 1])).expect("there is a next one");
        mem::swap(&mut old.from, &mut next.from);
        next.from_prefix = old.from_prefix;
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
