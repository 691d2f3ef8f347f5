//! A frozen view of a store, for a snapshot or a scan.

mod digests;
mod export;
mod parking;
mod selection;

use std::collections::HashMap;

use spillway_memory::{SealedBlock, Share, contain};

pub use self::digests::Digests;
pub use self::selection::{SLICES_PER_GROUP, Selection};
use super::collections::{Cleared, Head, number_of_part, parts_of};
use super::compression::{Compression, Dictionaries, Encoder, PLAIN};
use super::deletions::Deletions;
use super::liveness::Liveness;
use super::record::Entry;
use super::space::ExtentId;
use super::table::{Frozen, Table};
use super::{Error, PartitionId, Store, batch, placement, timers};

const KEPT: PartitionId = PartitionId { state: 0, group: 0 };
/// How much of timer queues and hosts is dealt out in memory before it is parked.
const MAX_DEALT_BYTES: usize = 4 << 20;
/// About what a view takes of the Rust heap for each partition, and for each parked batch.
const PARTITION_BYTES: usize = 64;
const PARKED_BYTES: usize = 2 * size_of::<Parked>();

type Parked = SealedBlock<{ 64 << 10 }>;

/// What a view needs to decompress a state's values, and to compress others.
#[derive(Default)]
struct Codec {
    dictionaries: Dictionaries,
    /// The one with which the store compressed.
    in_use: Option<u8>,
    encoder: Option<Encoder>,
}

/// The records that a store had at one moment. Each can be read once, from any thread.
///
/// The view holds extents by number, so they can still move to files. It lets go of each one as
/// soon as it has been read. So a read that fails has lost records, and all later ones fail too.
pub struct View {
    store: Store,
    frozen: Frozen,
    selection: Selection,
    compression: Compression,
    codecs: HashMap<u16, Codec>,
    digests: Option<digests::Turn>,
    deletions: Option<Deletions>,
    /// By partition of parts and by number, the cleared collections that still have some there.
    cleared: HashMap<PartitionId, HashMap<u64, Head>>,
    objects: HashMap<PartitionId, Vec<parking::Objects>>,
    /// The unread buckets of each timer queue. Timers are dealt out to key groups before reading.
    queues: HashMap<u16, Vec<PartitionId>>,
    /// Batches with tagged values, in memory and in files.
    dealt: HashMap<PartitionId, Vec<u8>>,
    parked: HashMap<PartitionId, Vec<Parked>>,
    dealt_bytes: usize,
    /// The key group that the reader is in, and what it has kept there.
    kept: Option<(u16, Store)>,
    bookkeeping: Share,
    /// Set while a read runs, so that it stays set if that fails or panics.
    in_doubt: bool,
    /// Why a read failed. Of several readers, a later one may be the one to report it.
    poisoned_by: Option<Box<str>>,
}

impl View {
    pub(super) fn new(
        store: Store,
        table: &mut Table,
        states: &[u16],
        selection: Selection,
    ) -> Self {
        let since = selection.since;
        let deletions = (since > 0).then(|| table.deletions().since(since));
        let frozen = table.freeze(states, &selection);
        let codecs = states.iter().filter_map(|&state| {
            let (dictionaries, in_use) = table.codecs().freeze(state)?;
            Some((
                state,
                Codec {
                    dictionaries,
                    in_use,
                    encoder: None,
                },
            ))
        });
        let codecs = codecs.collect();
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
            selection,
            compression: table.codecs().compression(),
            codecs,
            digests: None,
            deletions,
            cleared,
            objects: HashMap::new(),
            parked: HashMap::new(),
            queues,
            dealt: HashMap::new(),
            dealt_bytes: 0,
            kept: None,
            bookkeeping,
            in_doubt: false,
            poisoned_by: None,
        }
    }

    /// Keeps only a part of what was selected, and lets go of the rest. Nothing may have been read.
    pub fn narrow(&mut self, selection: Selection) -> Result<(), Error> {
        self.deletions.take_if(|_| selection.since == 0);
        self.deletions
            .iter_mut()
            .for_each(|it| it.narrow(selection.since));
        self.selection = selection;
        for (&id, extents) in &mut self.frozen {
            let held = |extents: &[_]| extents.iter().map(|(_, it)| held_bytes(it)).sum();
            let held_before = held(extents);
            self.store.with_table(|table| {
                table.narrow(id, extents, &self.selection);
                Ok(())
            })?;
            self.bookkeeping.change(held_before, held(extents));
        }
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
        let keys = self.reading(|view| match &mut view.deletions {
            Some(deletions) => deletions.next_batch(id),
            None => Ok(None),
        })?;
        Ok(keys.inspect(|keys| self.forget_digests(id, keys)))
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
        self.reading(|view| {
            if let Some((records, _)) = view.next_objects(id)? {
                return Ok(Some(records));
            }
            view.next_records(id)?
                .map(|it| view.untag(id.state, &it))
                .transpose()
        })
    }

    fn untag(&self, state: u16, tagged: &[u8]) -> Result<Vec<u8>, Error> {
        let none = Dictionaries::default();
        let dictionaries = self.codecs.get(&state).map_or(&none, |it| &it.dictionaries);
        let (mut plain, mut room) = (Vec::with_capacity(tagged.len()), Vec::new());
        for (key, value) in batch::records(tagged) {
            batch::push(&mut plain, key, dictionaries.untag(value, &mut room)?);
        }
        Ok(plain)
    }

    fn reading<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if std::mem::replace(&mut self.in_doubt, true) {
            return Err(Error::Poisoned(self.poisoned_by.clone()));
        }
        (read(self).inspect(|_| self.in_doubt = false))
            .inspect_err(|cause| self.poisoned_by = Some(cause.to_string().into()))
    }

    /// A batch with tagged values.
    fn next_records(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        if let Some((bytes, liveness)) = self.next_timers(id.state)? {
            for (_, record) in liveness.records(&bytes) {
                let group = timers::group_in(record.entry.value);
                self.deal(
                    PartitionId { group, ..id },
                    Entry {
                        value: &[],
                        ..record.entry
                    },
                )?;
            }
            return Ok(Some(Vec::new()));
        }
        if let Some(block) = self.parked.get_mut(&id).and_then(Vec::pop) {
            return self.unseal(block).map(Some);
        }
        if let Some(records) = self.dealt.remove(&id) {
            self.dealt_bytes -= records.len();
            return Ok(Some(records));
        }
        if self.queues.contains_key(&id.state) {
            return Ok(None);
        }
        if let Some((bytes, liveness)) = self.next_extent(placement::own_place(id))? {
            let (mut records, cleared) = (Vec::with_capacity(bytes.len()), self.cleared.get(&id));
            for (_, record) in liveness.records(&bytes) {
                if has(&self.selection, cleared, id, record.entry) {
                    push(&mut records, record.entry);
                }
            }
            return Ok(Some(records));
        }
        if !placement::may_be_guest(id) {
            return Ok(None);
        }
        let Some((bytes, liveness)) = self.next_extent(placement::host_place(id))? else {
            return Ok(None);
        };
        for (_, record) in liveness.records(&bytes) {
            let (mark, key) = (record.entry.key[0], &record.entry.key[1..]);
            self.deal(
                placement::neighbour(id, mark),
                Entry {
                    key,
                    ..record.entry
                },
            )?;
        }
        Ok(Some(Vec::new()))
    }

    /// The length of the longest unread extent, which is at least that of any record.
    pub fn longest_extent_bytes(&self) -> usize {
        let lengths = self.frozen.values().flatten().map(|(_, it)| it.len);
        lengths.max().unwrap_or(0)
    }

    /// Fails if the disk may have lost a write, so that what has been read cannot be trusted.
    pub fn verify(&self) -> Result<(), Error> {
        Ok(self.store.files.verify()?)
    }

    fn kept_in(&mut self, group: u16) -> &Store {
        self.kept.take_if(|(kept_in, _)| *kept_in != group);
        &self
            .kept
            .get_or_insert_with(|| (group, self.store.scratch()))
            .1
    }

    /// One more extent of a queue.
    fn next_timers(&mut self, state: u16) -> Result<Option<(Vec<u8>, Liveness)>, Error> {
        while let Some(&bucket) = self.queues.get(&state).and_then(|buckets| buckets.last()) {
            if let Some(records) = self.next_extent(bucket)? {
                return Ok(Some(records));
            }
            self.queues.entry(state).or_default().pop();
        }
        Ok(None)
    }

    fn deal(&mut self, id: PartitionId, entry: Entry<'_>) -> Result<(), Error> {
        if !has(&self.selection, self.cleared.get(&id), id, entry) {
            return Ok(());
        }
        let dealt = self.dealt.entry(id).or_default();
        let before = dealt.len();
        push(dealt, entry);
        self.dealt_bytes += dealt.len() - before;
        if self.dealt_bytes > MAX_DEALT_BYTES {
            self.dealt_bytes = 0;
            for (id, members) in std::mem::take(&mut self.dealt) {
                let block = self.seal(&members)?;
                self.parked.entry(id).or_default().push(block);
            }
        }
        Ok(())
    }

    fn next_extent(&mut self, id: PartitionId) -> Result<Option<(Vec<u8>, Liveness)>, Error> {
        let Some((extent, liveness)) = self.frozen.get_mut(&id).and_then(Vec::pop) else {
            return Ok(None);
        };
        self.bookkeeping.subtract(held_bytes(&liveness));
        let next = self.frozen[&id].last().map(|it| ExtentId::new(id, it.0));
        let id = ExtentId::new(id, extent);
        let contents = self.store.with_table(|table| {
            if let Some(next) = next {
                table.extent(next).prefetch_whole();
            }
            let contents = table.extent(id).contents();
            table.unpin(id);
            Ok(contents)
        })?;
        Ok(Some((contents.read(&liveness)?, liveness)))
    }
}

/// Whether a record is selected, and is no part of a collection that has been `cleared`.
#[inline]
fn has(
    selection: &Selection,
    cleared: Option<&HashMap<u64, Head>>,
    id: PartitionId,
    entry: Entry<'_>,
) -> bool {
    let is_cleared = |(all, number): (&HashMap<_, _>, u64)| all.contains_key(&number);
    selection.has(id.group, entry.key, entry.stamp.epoch())
        && !cleared
            .zip(number_of_part(entry.key))
            .is_some_and(is_cleared)
}

#[inline]
fn push(tagged: &mut Vec<u8>, entry: Entry<'_>) {
    match entry.is_compressed {
        true => batch::push(tagged, entry.key, entry.value),
        false => batch::push_tagged(tagged, entry.key, PLAIN, entry.value),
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
