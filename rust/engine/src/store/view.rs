//! A frozen view of a store, for a snapshot or a scan.

use std::collections::HashMap;
use std::sync::Arc;

use spillway_memory::{SealedBlock, Share, contain};

use super::collections::{Cleared, Head, number_of_part, parts_of};
use super::deletions::Deletions;
use super::liveness::Liveness;
use super::space::ExtentId;
use super::table::{Frozen, Table};
use super::{Epoch, Error, KeyHasher, PartitionId, Store, batch, placement, timers};

const KEPT: PartitionId = PartitionId { state: 0, group: 0 };
/// How much of timer queues and hosts is dealt out in memory before it is parked.
const MAX_DEALT_BYTES: usize = 4 << 20;
/// About what a view takes of the Rust heap for each partition, and for each parked batch.
const PARTITION_BYTES: usize = 64;
const PARKED_BYTES: usize = 2 * size_of::<Parked>();

type Parked = SealedBlock<{ 64 << 10 }>;

/// The records that a store had at one moment. Each can be read once, from any thread.
///
/// The view holds extents by number, so they can still move to files. It lets go of each one as
/// soon as it has been read. So a read that fails has lost records, and all later ones fail too.
pub struct View {
    store: Store,
    frozen: Frozen,
    since: Epoch,
    deletions: Option<Deletions>,
    /// By partition of parts and by number, the cleared collections that still have some there.
    cleared: HashMap<PartitionId, HashMap<u64, Head>>,
    parked: HashMap<PartitionId, Vec<Parked>>,
    /// The unread buckets of each timer queue. Timers are dealt out to key groups before reading.
    queues: HashMap<u16, Vec<PartitionId>>,
    dealt: HashMap<PartitionId, Vec<u8>>,
    dealt_bytes: usize,
    /// The key group that the reader is in, and what it has kept there.
    kept: Option<(u16, Store)>,
    bookkeeping: Share,
    /// Set while a read runs, so that it stays set if that fails or panics.
    in_doubt: bool,
}

impl View {
    pub(super) fn new(store: Store, table: &mut Table, states: &[u16], since: Epoch) -> Self {
        let deletions = (since > 0).then(|| table.deletions().since(since));
        let frozen = table.freeze(states, since);
        let mut queues: HashMap<_, Vec<_>> = HashMap::new();
        for &id in frozen.keys().filter(|id| table.is_timer_queue(id.state)) {
            queues.entry(id.state).or_default().push(id);
        }
        let mut cleared: HashMap<_, HashMap<_, _>> = HashMap::new();
        for Cleared { roots, head } in table.catalog().cleared.all() {
            cleared
                .entry(parts_of(roots))
                .or_default()
                .insert(head.number, head);
        }
        let mut bookkeeping = store.memory.pool().charge();
        let held = frozen.values().flatten().map(|(_, it)| held_bytes(it));
        bookkeeping.add(frozen.len() * PARTITION_BYTES + held.sum::<usize>());
        Self {
            store,
            frozen,
            since,
            deletions,
            cleared,
            parked: HashMap::new(),
            queues,
            dealt: HashMap::new(),
            dealt_bytes: 0,
            kept: None,
            bookkeeping,
            in_doubt: false,
        }
    }

    /// Adds a [`batch`] of records to the view alone. This is how frozen objects
    /// leave the heap before their snapshot has been written.
    pub fn park(&mut self, id: PartitionId, records: &[u8]) -> Result<(), Error> {
        let block = Parked::write(&self.store.files, records)?;
        self.bookkeeping.add(PARKED_BYTES + block.heap_bytes());
        self.parked.entry(id).or_default().push(block);
        Ok(())
    }

    /// Keeps a value for the reader, and tells whether its key is new. What is kept may spill, and
    /// is forgotten when the key group changes.
    pub fn keep(&mut self, group: u16, key: &[u8], value: &[u8]) -> Result<bool, Error> {
        let kept = self.kept_in(group);
        let entries = kept.entries(KEPT.state)?;
        kept.put(KEPT, key, value, None)?;
        Ok(kept.entries(KEPT.state)? > entries)
    }

    /// What [`Self::keep`] was given for this key.
    pub fn recall(&mut self, group: u16, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        self.kept_in(group)
            .get(KEPT, key, |found| found.value.to_vec())
    }

    /// More of the partition's deleted keys as a [`batch`], or nothing at their end. A key may come
    /// twice, and may be alive again.
    pub fn next_deletions(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        self.reading(|view| match &mut view.deletions {
            Some(deletions) => deletions.next_batch(id),
            None => Ok(None),
        })
    }

    /// The numbers and heads, as a [`batch`], of the cleared collections whose parts the view leaves
    /// out although their deletion has not been logged.
    pub fn drops(&self, parts: PartitionId) -> Vec<u8> {
        let mut drops = Vec::new();
        for head in self
            .cleared
            .get(&parts)
            .into_iter()
            .flat_map(HashMap::values)
        {
            batch::push(&mut drops, &head.number.to_be_bytes(), &head.to_bytes());
        }
        drops
    }

    /// More of the partition's records as a [`batch`], or nothing at their end. A batch may be
    /// empty, which keeps every call short.
    pub fn next_batch(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        self.reading(|view| view.next_records(id))
    }

    fn reading<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if std::mem::replace(&mut self.in_doubt, true) {
            return Err(Error::Poisoned);
        }
        read(self).inspect(|_| self.in_doubt = false)
    }

    fn next_records(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        if let Some(records) = self.next_timers(id.state)? {
            for (timer, group) in timers::timers_in(&records) {
                self.deal(PartitionId { group, ..id }, timer, &[])?;
            }
            return Ok(Some(Vec::new()));
        }
        if let Some(block) = self.parked.get_mut(&id).and_then(Vec::pop) {
            self.bookkeeping.subtract(PARKED_BYTES + block.heap_bytes());
            return Ok(Some(block.read_range(0..block.len())?));
        }
        if let Some(records) = self.dealt.remove(&id) {
            self.dealt_bytes -= records.len();
            return Ok(Some(records));
        }
        if self.queues.contains_key(&id.state) {
            return Ok(None);
        }
        if let Some(records) = self.next_extent(placement::own_place(id))? {
            return Ok(Some(self.without_cleared(id, records)));
        }
        if !placement::may_be_guest(id) {
            return Ok(None);
        }
        let Some(records) = self.next_extent(placement::host_place(id))? else {
            return Ok(None);
        };
        for (marked, value) in batch::records(&records) {
            let (guest, key) = (placement::neighbour(id, marked[0]), &marked[1..]);
            if !self.is_cleared(guest, key) {
                self.deal(guest, key, value)?;
            }
        }
        Ok(Some(Vec::new()))
    }

    /// Fails if the disk may have lost a write, so that what has been read cannot be trusted.
    pub fn verify(&self) -> Result<(), Error> {
        Ok(self.store.files.verify()?)
    }

    fn kept_in(&mut self, group: u16) -> &Store {
        self.kept.take_if(|(kept_in, _)| *kept_in != group);
        let Store { memory, files, .. } = &self.store;
        let empty = || {
            (
                group,
                Store::empty(memory, Arc::clone(files), KeyHasher::random()),
            )
        };
        &self.kept.get_or_insert_with(empty).1
    }

    /// The records of one more extent of a queue.
    fn next_timers(&mut self, state: u16) -> Result<Option<Vec<u8>>, Error> {
        while let Some(&bucket) = self.queues.get(&state).and_then(|buckets| buckets.last()) {
            if let Some(records) = self.next_extent(bucket)? {
                return Ok(Some(records));
            }
            self.queues.entry(state).or_default().pop();
        }
        Ok(None)
    }

    fn deal(&mut self, id: PartitionId, key: &[u8], value: &[u8]) -> Result<(), Error> {
        let dealt = self.dealt.entry(id).or_default();
        let before = dealt.len();
        batch::push(dealt, key, value);
        self.dealt_bytes += dealt.len() - before;
        if self.dealt_bytes > MAX_DEALT_BYTES {
            self.dealt_bytes = 0;
            for (id, members) in std::mem::take(&mut self.dealt) {
                self.park(id, &members)?;
            }
        }
        Ok(())
    }

    fn next_extent(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        let Some((extent, liveness)) = self.frozen.get_mut(&id).and_then(Vec::pop) else {
            return Ok(None);
        };
        self.bookkeeping.subtract(held_bytes(&liveness));
        let id = ExtentId::new(id, extent);
        let contents = self.store.with_table(|table| {
            let contents = table.contents(id);
            table.unpin(id);
            Ok(contents)
        })?;
        Ok(Some(liveness.batch(&contents.read(&liveness)?, self.since)))
    }

    fn without_cleared(&self, id: PartitionId, records: Vec<u8>) -> Vec<u8> {
        if !self.cleared.contains_key(&id) {
            return records;
        }
        let mut live = Vec::new();
        for (key, value) in batch::records(&records).filter(|(key, _)| !self.is_cleared(id, key)) {
            batch::push(&mut live, key, value);
        }
        live
    }

    fn is_cleared(&self, id: PartitionId, key: &[u8]) -> bool {
        let cleared = self.cleared.get(&id).zip(number_of_part(key));
        cleared.is_some_and(|(cleared, number)| cleared.contains_key(&number))
    }
}

/// The bitmap is shared until a record dies, but then it is the view's alone.
fn held_bytes(liveness: &Liveness) -> usize {
    size_of::<(usize, Liveness)>() + liveness.dead.heap_bytes()
}

impl Drop for View {
    fn drop(&mut self) {
        for (partition, extents) in self.frozen.drain() {
            // Only a poisoned store fails here, and it frees everything when it is dropped.
            let unpin = |table: &mut Table| {
                for (extent, _) in extents {
                    table.unpin(ExtentId::new(partition, extent));
                }
                Ok(())
            };
            contain("closing a view", || self.store.with_table(unpin));
        }
    }
}
