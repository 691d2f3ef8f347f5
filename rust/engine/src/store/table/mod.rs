//! The key-group table: a store's partitions by state and key group, and what each one holds.

mod cleaning;
mod guests;
mod hints;
mod moves;
mod totals;

use std::collections::HashMap;

use self::moves::Hand;
use super::background::Bell;
use super::collections::{Catalog, CollectionKind};
use super::compression::Codecs;
use super::deletions::DeletionLog;
use super::extent::{Extent, MAX_FETCH_BYTES};
use super::hasher::KeyHasher;
use super::index::Tag;
use super::liveness::Liveness;
use super::partition::Partition;
use super::placement::{self, Home};
use super::record::Entry;
use super::restore::Staging;
use super::row::{Kind, StateRow};
use super::space::{ExtentId, Space};
use super::timers::TimerMetadata;
use super::{Epoch, Error, Found, Outline, PartitionId, Selection, Size, Stamp};

/// The extents that a view holds, by the place of their partition.
pub(super) type Frozen = HashMap<PartitionId, Vec<(usize, Liveness)>>;

pub(super) struct Table {
    /// Nothing while no thread works beside the task.
    pub bell: Option<Bell>,
    states: Vec<StateRow>,
    space: Space,
    deletions: DeletionLog,
    /// It is away during a call on collections.
    catalog: Option<Box<Catalog>>,
    /// Picks the segments that move to files.
    outward_hand: Hand,
    /// Picks what returns from them.
    inward_hand: Hand,
    /// Picks the extents whose dictionaries have expired.
    expiry_hand: Hand,
    memory_reads: u64,
    file_reads: u64,
    /// Set while a call runs, so that it stays set if the call panics.
    in_doubt: bool,
    poisoned_by: Option<Box<str>>,
    /// Set while a key group has records in two partitions.
    is_torn: bool,
    guest_key: Vec<u8>,
    expected_write: Option<(PartitionId, Tag)>,
}

impl Table {
    pub fn new(space: Space) -> Self {
        Self {
            bell: None,
            states: Vec::new(),
            deletions: DeletionLog::new(&space.memory, &space.files),
            space,
            catalog: None,
            outward_hand: Hand::default(),
            inward_hand: Hand::default(),
            expiry_hand: Hand::default(),
            memory_reads: 0,
            file_reads: 0,
            in_doubt: false,
            poisoned_by: None,
            is_torn: false,
            guest_key: Vec::new(),
            expected_write: None,
        }
    }

    /// Runs `work`, unless earlier work panicked and may have left the table half-changed.
    #[inline]
    pub fn guarded<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if std::mem::replace(&mut self.in_doubt, true) {
            return Err(Error::Poisoned(self.poisoned_by.clone()));
        }
        let result = work(self);
        self.in_doubt = false;
        if let (true, Err(cause)) = (self.is_torn, &result) {
            self.poison(cause);
        }
        result
    }

    /// Refuses all further work.
    pub fn poison(&mut self, cause: &Error) {
        self.in_doubt = true;
        self.poisoned_by = match cause {
            Error::Poisoned(_) => self.poisoned_by.take(),
            _ => Some(cause.to_string().into()),
        };
    }

    #[inline]
    pub fn get(&mut self, id: PartitionId, key: &[u8]) -> Result<Option<Found<'_>>, Error> {
        let (place, key) = match self.home(id) {
            Home::Own(place) => (place, key),
            Home::Host(place) => {
                self.mark_key(id, key);
                (place, &self.guest_key[..])
            }
        };
        let Some(partition) = partition(&mut self.states, place) else {
            return Ok(None);
        };
        Ok(partition
            .get(&mut self.space, key)?
            .map(|(found, in_memory)| {
                self.memory_reads += u64::from(in_memory);
                self.file_reads += u64::from(!in_memory);
                found
            }))
    }

    #[inline]
    pub fn put(
        &mut self,
        id: PartitionId,
        key: &[u8],
        value: &[u8],
        stamp: Option<Stamp>,
    ) -> Result<(), Error> {
        self.put_value(id, key, value, stamp, true)
    }

    /// As [`Self::put`], without compression.
    #[inline]
    pub fn put_plain(
        &mut self,
        id: PartitionId,
        key: &[u8],
        value: &[u8],
        stamp: Option<Stamp>,
    ) -> Result<(), Error> {
        self.put_value(id, key, value, stamp, false)
    }

    #[inline]
    fn put_value(
        &mut self,
        id: PartitionId,
        key: &[u8],
        value: &[u8],
        stamp: Option<Stamp>,
        may_shrink: bool,
    ) -> Result<(), Error> {
        let put = |it: &mut Partition, space: &mut Space, key: &[u8]| {
            it.put(space, key, value, stamp, may_shrink)
        };
        match self.home(id) {
            Home::Own(place) => self.change(place, |it, space| put(it, space, key)),
            Home::Host(_) => self.put_as_guest(id, key, value.len(), put),
        }
    }

    /// Adds an extent that has the staged records. After a failure the table is unusable.
    pub fn adopt(
        &mut self,
        id: PartitionId,
        extent: Extent,
        staged: &Staging,
    ) -> Result<(), Error> {
        if let Home::Host(_) = self.home(id) {
            self.leave_host(id)?;
        }
        self.change(placement::own_place(id), |it, space| {
            it.adopt(space, extent, staged)
        })
    }

    pub fn hasher(&self) -> &KeyHasher {
        &self.space.hasher
    }

    pub fn new_salt(&mut self) -> u32 {
        self.space.new_salt()
    }

    pub fn codecs(&mut self) -> &mut Codecs {
        &mut self.space.codecs
    }

    /// Removes a record that lives on elsewhere, and returns its stamp.
    #[inline]
    pub fn take(&mut self, id: PartitionId, key: &[u8]) -> Result<Option<Stamp>, Error> {
        let removed = self.take_record(id, key)?;
        Ok(removed.map(|(stamp, _)| stamp))
    }

    /// As [`Self::take`], where no read has come before. It counts as one.
    #[inline]
    pub fn read_and_take(&mut self, id: PartitionId, key: &[u8]) -> Result<Option<Stamp>, Error> {
        let removed = self.take_record(id, key)?;
        Ok(removed.map(|(stamp, in_memory)| {
            self.memory_reads += u64::from(in_memory);
            self.file_reads += u64::from(!in_memory);
            stamp
        }))
    }

    /// The record's stamp, and whether it was in memory.
    #[inline]
    fn take_record(&mut self, id: PartitionId, key: &[u8]) -> Result<Option<(Stamp, bool)>, Error> {
        match self.home(id) {
            Home::Own(place) => self.change(place, |it, space| it.remove(space, key)),
            Home::Host(_) => self.change_guest(id, key, |it, space, key| it.remove(space, key)),
        }
    }

    /// As [`Self::take`], for all records of a bucket of timers. After a failure it is unusable.
    pub fn drain(&mut self, id: PartitionId, visit: impl FnMut(Entry<'_>)) -> Result<(), Error> {
        self.change(id, |partition, space| partition.drain(space, visit))
    }

    #[inline]
    pub fn remove(&mut self, id: PartitionId, key: &[u8]) -> Result<(), Error> {
        if let Some(stamp) = self.take(id, key)? {
            self.log_deletion(id, key, stamp);
        }
        Ok(())
    }

    #[inline]
    pub fn log_deletion(&mut self, id: PartitionId, key: &[u8], stamp: Stamp) {
        if stamp != Stamp::born(self.epoch()) {
            self.deletions.add(id, key, self.space.epoch);
        }
    }

    pub fn deletions(&mut self) -> &mut DeletionLog {
        &mut self.deletions
    }

    #[inline]
    pub fn epoch(&self) -> Epoch {
        self.space.epoch
    }

    pub fn raise_epoch(&mut self) -> Epoch {
        self.deletions.seal(self.space.epoch);
        self.space.epoch += 1;
        self.space.epoch
    }

    pub fn peek(
        &mut self,
        id: PartitionId,
        from_extent: usize,
    ) -> Result<Option<(usize, Vec<u8>)>, Error> {
        let Home::Own(place) = self.home(id) else {
            return self.peek_as_guest(id, from_extent);
        };
        partition(&mut self.states, place).map_or(Ok(None), |it| it.peek(&self.space, from_extent))
    }

    pub fn outline(
        &mut self,
        id: PartitionId,
        from_extent: usize,
        visit: impl FnMut(Outline<'_>),
    ) -> Result<Option<usize>, Error> {
        let Home::Own(place) = self.home(id) else {
            return self.outline_as_guest(id, from_extent, visit);
        };
        let found = partition(&mut self.states, place).and_then(|it| it.next_live(from_extent));
        found
            .map(|(number, extent)| extent.outline(visit).map(|()| number + 1))
            .transpose()
    }

    #[inline]
    pub fn entries(&mut self, id: PartitionId) -> u64 {
        self.size(id).entries
    }

    #[inline]
    pub fn size(&mut self, id: PartitionId) -> Size {
        let Home::Own(place) = self.home(id) else {
            return self.guest_size(id);
        };
        partition(&mut self.states, place).map_or_else(Size::default, |partition| partition.size())
    }

    pub fn state_bytes(&mut self, state: u16) -> u64 {
        self.row(state).size.bytes
    }

    pub fn state_entries(&mut self, state: u16) -> u64 {
        self.row(state).entries()
    }

    /// The highest number that a page of the state has had. It makes the state one of sorted sets.
    pub fn last_page_number(&mut self, state: u16) -> &mut u64 {
        let kind = &mut self.row(state).kind;
        if matches!(kind, Kind::Entries) {
            *kind = Kind::Pages { last_number: 0 };
        }
        let Kind::Pages { last_number } = kind else {
            unreachable!("a queue has no pages")
        };
        last_number
    }

    pub fn declare(&mut self, state: u16, kind: CollectionKind) {
        self.row(state).kind = Kind::Roots(kind);
    }

    #[inline]
    pub fn collection_kind(&self, state: u16) -> Option<CollectionKind> {
        match self.states.get(usize::from(state))?.kind {
            Kind::Roots(kind) => Some(kind),
            _ => None,
        }
    }

    pub fn holds_parts(&self, state: u16) -> bool {
        state > 0 && self.collection_kind(state - 1).is_some()
    }

    pub fn holds_map_elements(&self, state: u16) -> bool {
        state > 0 && self.collection_kind(state - 1) == Some(CollectionKind::Maps)
    }

    pub fn catalog(&mut self) -> &mut Catalog {
        self.catalog.get_or_insert_default()
    }

    #[inline]
    pub fn lend_catalog(&mut self) -> Box<Catalog> {
        self.catalog.take().unwrap_or_default()
    }

    #[inline]
    pub fn return_catalog(&mut self, catalog: Box<Catalog>) {
        self.catalog = Some(catalog);
    }

    /// Makes the state a timer queue, if it is not that yet.
    #[inline]
    pub fn lend_timer_metadata(&mut self, state: u16) -> Box<TimerMetadata> {
        match std::mem::replace(&mut self.row(state).kind, Kind::Timers(None)) {
            Kind::Timers(Some(metadata)) => metadata,
            _ => Box::default(),
        }
    }

    #[inline]
    pub fn return_timer_metadata(&mut self, state: u16, metadata: Box<TimerMetadata>) {
        self.row(state).kind = Kind::Timers(Some(metadata));
    }

    pub fn is_timer_queue(&mut self, state: u16) -> bool {
        matches!(self.row(state).kind, Kind::Timers(_))
    }

    /// Notes a change in what metadata takes of the Rust heap.
    #[inline]
    pub fn account(&mut self, bytes_before: usize, bytes_after: usize) {
        if bytes_before != bytes_after {
            self.space.bookkeeping.change(bytes_before, bytes_after);
        }
    }

    /// Lets go of the room that a long record was read into.
    pub fn trim_scratch(&mut self) {
        let Space {
            scratch,
            plain,
            compressed,
            ..
        } = &mut self.space;
        for room in [scratch, plain, compressed] {
            room.clear();
            room.shrink_to(MAX_FETCH_BYTES);
        }
    }

    pub fn freeze(&mut self, states: &[u16], selection: &Selection) -> Frozen {
        let mut frozen = Frozen::new();
        for &state in states {
            let row = self.row(state);
            let is_queue = matches!(row.kind, Kind::Timers(_));
            for (group, partition) in (0..).zip(&mut row.partitions) {
                if let Some(partition) = partition {
                    let since =
                        selection.since_in(placement::owner_of(group).filter(|_| !is_queue));
                    let id = PartitionId { state, group };
                    frozen.entry(id).or_insert_with(|| partition.pin(since));
                }
            }
        }
        frozen
    }

    /// Lets go of the extents of a frozen partition that have nothing of a selection.
    pub fn narrow(
        &mut self,
        id: PartitionId,
        extents: &mut Vec<(usize, Liveness)>,
        selection: &Selection,
    ) {
        let is_queue = self.is_timer_queue(id.state);
        let since = selection.since_in(placement::owner_of(id.group).filter(|_| !is_queue));
        extents.retain(|&(extent, _)| {
            let partition = partition(&mut self.states, id).expect("it has an extent");
            let is_selected = partition.extent(extent).newest_epoch >= since;
            if !is_selected {
                self.unpin(ExtentId::new(id, extent));
            }
            is_selected
        });
    }

    /// Pins all extents that have live records of a key group. Nothing if it is a guest.
    pub fn pin(&mut self, id: PartitionId) -> Option<Vec<(ExtentId, Liveness)>> {
        let Home::Own(place) = self.home(id) else {
            return None;
        };
        let pinned = partition(&mut self.states, place)
            .into_iter()
            .flat_map(|it| it.pin(0));
        Some(
            pinned
                .map(|(extent, live)| (ExtentId::new(place, extent), live))
                .collect(),
        )
    }

    /// An extent that exists: one that is pinned, or in a queue.
    pub fn extent(&mut self, id: ExtentId) -> &mut Extent {
        self.extent_in_space(id).0
    }

    fn extent_in_space(&mut self, id: ExtentId) -> (&mut Extent, &mut Space) {
        let partition = partition(&mut self.states, id.partition).expect("it has an extent");
        (partition.extent(id.extent()), &mut self.space)
    }

    pub fn unpin(&mut self, id: ExtentId) {
        self.change(id.partition, |partition, space| {
            partition.unpin(space, id.extent())
        });
    }

    fn row(&mut self, state: u16) -> &mut StateRow {
        grown_to(&mut self.states, state)
    }

    /// Runs `work` on the partition in a place, and accounts for what it changed.
    #[inline]
    fn change<T>(
        &mut self,
        id: PartitionId,
        work: impl FnOnce(&mut Partition, &mut Space) -> T,
    ) -> T {
        let row = grown_to(&mut self.states, id.state);
        let place = grown_to(&mut row.partitions, id.group);
        let partition = place.get_or_insert_with(|| Box::new(Partition::new(id, &mut self.space)));
        let before = partition.size();
        let result = work(partition, &mut self.space);
        let after = partition.size();
        row.size.entries = row.size.entries + after.entries - before.entries;
        row.size.bytes = row.size.bytes + after.bytes - before.bytes;
        if let Some(vacant) = place.take_if(|it| it.is_vacant()) {
            vacant.close(&mut self.space);
        }
        result
    }
}

#[inline]
fn partition(states: &mut [StateRow], id: PartitionId) -> Option<&mut Partition> {
    let row = states.get_mut(usize::from(id.state))?;
    row.partitions
        .get_mut(usize::from(id.group))?
        .as_deref_mut()
}

#[inline]
fn grown_to<T: Default>(items: &mut Vec<T>, position: u16) -> &mut T {
    let position = usize::from(position);
    if position >= items.len() {
        items.resize_with(position + 1, T::default);
    }
    &mut items[position]
}
