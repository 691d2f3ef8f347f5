//! The changes to one queue, and the splits and merges that keep its buckets at their size.

use super::TimerMetadata;
use super::front::Front;
use super::order::{self, Rank, Timer};
use crate::store::partition::LOOKAHEAD;
use crate::store::table::Table;
use crate::store::{Error, PartitionId, Size, Stamp, Store, batch};

/// A bucket is full at this multiple of the square root of its queue's size. Smaller ones would
/// split memory into too many buffers, and larger ones would stop the task for longer.
const FULL_ROOTS: u64 = 32;
const MIN_FULL_BYTES: u64 = 32 << 10;

/// A split rewrites the whole bucket, so a few pieces cost less for each timer than two would.
const PIECES: usize = 4;

/// A bucket under this fraction of the full size joins a neighbour that is under half.
const SPARSE_DIVISOR: u64 = 16;

/// The heap gets about this much at a time.
const HANDOVER_BYTES: usize = 2 << 10;

/// An error from any method may leave the queue half-changed.
pub(super) struct OpenQueue<'a> {
    store: &'a Store,
    table: &'a mut Table,
    state: u16,
    metadata: &'a mut TimerMetadata,
}

impl<'a> OpenQueue<'a> {
    pub fn new(
        store: &'a Store,
        table: &'a mut Table,
        state: u16,
        metadata: &'a mut TimerMetadata,
    ) -> Self {
        Self {
            store,
            table,
            state,
            metadata,
        }
    }

    pub fn add(&mut self, timer: &[u8], group: u16, stamp: Stamp) -> Result<bool, Error> {
        let at = self.find_or_start(timer, group);
        self.add_at(at, timer, group, stamp)
    }

    #[inline]
    fn add_at(
        &mut self,
        mut at: usize,
        timer: &[u8],
        group: u16,
        stamp: Stamp,
    ) -> Result<bool, Error> {
        if self.table.get(self.id(at), timer)?.is_some() {
            return Ok(false);
        }
        if self.is_full(at) {
            // Timers that come in order leave full buckets behind, and none of them moves.
            if !self
                .metadata
                .buckets
                .close_before(at, order::timestamp(timer))
            {
                self.split(at)?;
            }
            at = self.find_or_start(timer, group);
        }
        self.put(at, timer, &group.to_be_bytes(), stamp)?;
        if at == 0 && self.metadata.front.len() > 0 {
            let rank = self.rank(timer, group);
            self.metadata.front.push(rank, timer, group);
        }
        Ok(true)
    }

    /// Timers that are nearly in order go in fastest.
    pub fn add_all(&mut self, timers: &[&[u8]], group: u16) -> Result<(), Error> {
        let mut at = timers
            .first()
            .map_or(0, |first| self.find_or_start(first, group));
        for run in timers.chunks(LOOKAHEAD) {
            let mut ahead = at;
            for timer in run {
                ahead = self
                    .metadata
                    .buckets
                    .find_from(ahead, self.rank(timer, group), timer);
                self.table.expect_search(self.id(ahead), timer);
            }
            for timer in run {
                at = self
                    .metadata
                    .buckets
                    .find_from(at, self.rank(timer, group), timer);
                self.add_at(at, timer, group, Stamp::born(0))?;
            }
            self.store.tidy(self.table)?;
        }
        Ok(())
    }

    pub fn remove(&mut self, timer: &[u8], group: u16) -> Result<bool, Error> {
        let Some(at) = self.metadata.buckets.find(self.rank(timer, group), timer) else {
            return Ok(false);
        };
        let Some(stamp) = self.table.read_and_take(self.id(at), timer)? else {
            return Ok(false);
        };
        let state = self.state;
        (self.table).log_deletion(PartitionId { state, group }, timer, stamp);

        let left = self.size(at);
        if at == 0 && self.metadata.front.len() as u64 > 2 * left.entries {
            self.metadata.front = Front::default();
        }
        if left.entries == 0 {
            self.metadata.buckets.remove(at);
        } else if left.bytes < self.full_bytes() / SPARSE_DIVISOR {
            self.merge(at)?;
        }
        Ok(true)
    }

    pub fn take_first(&mut self) -> Result<Vec<u8>, Error> {
        let (mut taken, ties) = (Vec::new(), self.metadata.ties);
        while taken.is_empty() && self.metadata.buckets.len() > 0 {
            if self.metadata.front.len() == 0 {
                self.metadata.front = Front::of(&self.read(0)?, ties);
            }
            let (id, firsts) = (self.id(0), self.metadata.front.pop(HANDOVER_BYTES));
            (self.table).warm(id, batch::records(&firsts).map(|(timer, _)| timer))?;
            taken.reserve(2 * firsts.len());
            for (timer, group) in batch::records(&firsts) {
                if let Some(stamp) = self.table.read_and_take(id, timer)? {
                    push_stamped(&mut taken, timer, group, stamp);
                }
            }
            if self.size(0).entries == 0 {
                self.metadata.front = Front::default();
                self.metadata.buckets.remove(0);
            }
        }
        Ok(taken)
    }

    fn rank(&self, timer: &[u8], group: u16) -> Rank {
        self.metadata.ties.rank(timer, group)
    }

    fn find_or_start(&mut self, timer: &[u8], group: u16) -> usize {
        let rank = self.rank(timer, group);
        let buckets = &mut self.metadata.buckets;
        buckets.find(rank, timer).unwrap_or_else(|| {
            buckets.insert(0, Rank::first_at(0), &[]);
            0
        })
    }

    fn is_full(&mut self, at: usize) -> bool {
        let size = self.size(at);
        size.bytes >= self.full_bytes()
            && size.entries >= PIECES as u64
            && self.metadata.buckets.can_add(PIECES)
    }

    /// All timers move, so that the old extents die whole and leave nothing to clean.
    #[cold]
    fn split(&mut self, at: usize) -> Result<(), Error> {
        let records = self.drain(at)?;
        let timers = self.metadata.ties.sort(&records);
        let (mut target, mut last) = (at, None::<&Timer<'_>>);
        for piece in timers.chunks(timers.len().div_ceil(PIECES)) {
            let Timer { rank, bytes, .. } = piece[0];
            let telling_len = last.filter(|it| it.rank == rank).map_or(0, |last| {
                1 + last
                    .bytes
                    .iter()
                    .zip(bytes)
                    .take_while(|(a, b)| a == b)
                    .count()
            });
            target += 1;
            (self.metadata.buckets).insert(target, rank, &bytes[..telling_len]);
            self.put_drained(target, piece)?;
            last = piece.last();
        }
        self.metadata.buckets.yield_to_next(at);
        Ok(())
    }

    fn merge(&mut self, at: usize) -> Result<(), Error> {
        let (count, half_bytes) = (self.metadata.buckets.len(), self.full_bytes() / 2);
        let mut neighbours = [at.wrapping_sub(1), at + 1].into_iter();
        let Some(target) = neighbours.find(|&it| it < count && self.size(it).bytes < half_bytes)
        else {
            return Ok(());
        };
        let records = self.drain(at)?;
        self.put_drained(target, &self.metadata.ties.sort(&records))?;
        if target > at {
            self.metadata.buckets.yield_to_next(at);
        } else {
            self.metadata.buckets.remove(at);
        }
        Ok(())
    }

    /// Empties a bucket into a batch of [stamped](push_stamped) timers.
    fn drain(&mut self, at: usize) -> Result<Vec<u8>, Error> {
        self.forget_order(at);
        let mut records = Vec::with_capacity(self.size(at).bytes as usize);
        self.table.drain(self.id(at), |it| {
            push_stamped(&mut records, it.key, it.value, it.stamp);
        })?;
        Ok(records)
    }

    fn put_drained(&mut self, at: usize, timers: &[Timer<'_>]) -> Result<(), Error> {
        self.forget_order(at);
        for timer in timers {
            let (stamp, group) = timer.value.split_first_chunk().expect("a stamp");
            self.put(at, timer.bytes, group, Stamp(u32::from_be_bytes(*stamp)))?;
            self.store.tidy(self.table)?;
        }
        Ok(())
    }

    fn forget_order(&mut self, at: usize) {
        if at == 0 {
            self.metadata.front = Front::default();
        }
    }

    #[inline]
    fn put(&mut self, at: usize, timer: &[u8], group: &[u8], stamp: Stamp) -> Result<(), Error> {
        self.metadata.buckets.note(at, order::timestamp(timer));
        self.table.put(self.id(at), timer, group, Some(stamp))
    }

    /// A bucket's records as one batch.
    fn read(&mut self, at: usize) -> Result<Vec<u8>, Error> {
        let mut all = Vec::with_capacity(self.size(at).bytes as usize);
        let mut next_extent = 0;
        while let Some((extent, records)) = self.table.peek(self.id(at), next_extent)? {
            all.extend_from_slice(&records);
            next_extent = extent + 1;
        }
        Ok(all)
    }

    fn full_bytes(&mut self) -> u64 {
        let root = (self.table.state_bytes(self.state) as f64).sqrt() as u64;
        (FULL_ROOTS * root).max(MIN_FULL_BYTES)
    }

    fn size(&mut self, at: usize) -> Size {
        self.table.size(self.id(at))
    }

    fn id(&self, at: usize) -> PartitionId {
        PartitionId {
            state: self.state,
            group: self.metadata.buckets.partition(at),
        }
    }
}

/// Adds a timer to a batch, with its stamp and then its key group as the value.
#[inline]
fn push_stamped(records: &mut Vec<u8>, timer: &[u8], group: &[u8], stamp: Stamp) {
    let [a, b, c, d] = stamp.0.to_be_bytes();
    batch::push(records, timer, &[a, b, c, d, group[0], group[1]]);
}
