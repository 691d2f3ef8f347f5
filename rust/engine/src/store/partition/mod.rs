//! The entries of one state in one key group: an index over extents.

mod cleaning;
mod deferral;
mod extents;
mod search;
mod tails;

use slab::Slab;

pub(super) use self::cleaning::Survivor;
pub(super) use self::extents::extent_bytes;
use self::tails::{Tail, Tails};
use super::address::Address;
use super::extent::Extent;
use super::index::{Index, Position, Tag};
use super::liveness::Liveness;
use super::record::{Entry, Record};
use super::restore::Staging;
use super::space::Space;
use super::{Epoch, Error, Found, PartitionId, Size, Stamp, batch};

/// How many index slots bulk work fetches ahead, so that their cache misses overlap.
pub(super) const LOOKAHEAD: usize = 32;

/// Spreads a small number over all bits.
const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) struct Partition {
    id: PartitionId,
    pub index: Index,
    extents: Slab<Extent>,
    tails: Tails,
    size: Size,
}

/// What is needed to retire a record once nothing borrows its bytes.
#[derive(Clone, Copy)]
struct Placed {
    address: Address,
    ordinal: u16,
    size: usize,
    /// Nothing for a plain record.
    compressed: Option<Shrunk>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Shrunk {
    dictionary: u8,
    plain_len: u32,
    plain_size: u32,
}

impl Shrunk {
    #[inline]
    fn of(entry: Entry<'_>) -> Option<Self> {
        entry.compressed().map(|value| Self {
            dictionary: value.dictionary,
            plain_len: value.plain_len as u32,
            plain_size: entry.plain_size() as u32,
        })
    }
}

/// What becomes of the value of a record that is retired.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Lost,
    Moved,
}

impl Placed {
    #[inline]
    fn of(address: Address, record: Record<'_>) -> Self {
        Self {
            address,
            ordinal: record.ordinal,
            size: record.size,
            compressed: Shrunk::of(record.entry),
        }
    }
}

impl Partition {
    /// It is on the accounts of `space` until it is [closed](Self::close).
    pub fn new(id: PartitionId, space: &mut Space) -> Self {
        let partition = Self {
            id,
            index: Index::default(),
            extents: Slab::new(),
            tails: Tails::default(),
            size: Size::default(),
        };
        space.partitions += 1;
        space.bookkeeping.add(partition.heap_bytes());
        partition
    }

    /// For one that is vacant.
    pub fn close(self, space: &mut Space) {
        space.partitions -= 1;
        space.bookkeeping.subtract(self.heap_bytes());
        self.index.clear(space);
    }

    #[inline]
    pub fn size(&self) -> Size {
        self.size
    }

    /// True if it holds nothing, not even for a view.
    #[inline]
    pub fn is_vacant(&self) -> bool {
        self.extents.is_empty()
    }

    pub fn extent(&mut self, extent: usize) -> &mut Extent {
        &mut self.extents[extent]
    }

    /// The key's value, and whether it is in memory.
    #[inline]
    pub fn get<'a>(
        &'a self,
        space: &'a mut Space,
        key: &[u8],
    ) -> Result<Option<(Found<'a>, bool)>, Error> {
        let key_hash = space.hasher.hash(key);
        let Some((_, address, record)) =
            self.find(Tag::of(key_hash), key, &space.route, &mut space.scratch)?
        else {
            return Ok(None);
        };
        let extent = &self.extents[address.extent];
        extent.referenced.set(true);
        let in_memory = extent.is_in_memory(address.offset);
        if !in_memory {
            extent.expect_death(record.ordinal);
        }
        let value = space
            .codecs
            .plain(self.id.state, record.entry, &mut space.plain)?;
        let entry_hash = key_hash ^ u64::from(self.id.state).wrapping_mul(SCATTER);
        Ok(Some((Found { value, entry_hash }, in_memory)))
    }

    pub fn has(&self, space: &mut Space, key: &[u8]) -> Result<bool, Error> {
        let tag = Tag::of(space.hasher.hash(key));
        Ok(self
            .find(tag, key, &space.route, &mut space.scratch)?
            .is_some())
    }

    /// See [`Store::put`](super::Store::put).
    #[inline]
    pub fn put(
        &mut self,
        space: &mut Space,
        key: &[u8],
        value: &[u8],
        stamp: Option<Stamp>,
        may_shrink: bool,
    ) -> Result<(), Error> {
        let tag = Tag::of(space.hasher.hash(key));
        let entry = Entry {
            key,
            value,
            stamp: Stamp::born(space.epoch),
            is_compressed: false,
        };
        let shrinks = may_shrink && space.codecs.admit(self.id.state, key, value);
        let tail = match shrinks && self.may_defer(space, entry) {
            true => Tail::Uncompressed,
            false => Tail::Final,
        };
        let is_now = shrinks && tail == Tail::Final;
        self.stored_as(space, entry, is_now, |this, space, entry| {
            let found = match stamp {
                Some(_) => None,
                None => this.find(tag, key, &space.route, &mut space.scratch)?,
            };
            let Some((position, address, old)) = found else {
                let stamp = stamp.unwrap_or(entry.stamp);
                this.index.reserve(tag, space)?;
                let address = this.append(space, Entry { stamp, ..entry }, tail)?;
                this.index.insert(tag, address, space);
                return Ok(());
            };
            let dictionary = |it: Entry<'_>| it.compressed().map(|value| value.dictionary);
            let is_same = match dictionary(old.entry) == dictionary(entry) {
                true => old.entry.value == entry.value,
                false => {
                    old.entry.plain_len() == value.len()
                        && (space.codecs).plain(this.id.state, old.entry, &mut space.plain)?
                            == value
                }
            };
            if is_same {
                return Ok(());
            }
            let stamp = old.entry.stamp.changed(space.epoch);
            let (entry, old) = (Entry { stamp, ..entry }, Placed::of(address, old));
            let extent = &mut this.extents[address.extent];
            let overwritten = (old.size, old.compressed) == (entry.size(), Shrunk::of(entry))
                && (shrinks || !extent.is_uncompressed)
                && extent.overwrite(address.offset, old.ordinal, entry);
            if !overwritten {
                this.redirect(space, position, tag, old.address, entry, tail)?;
                this.kill(space, old, Fate::Lost);
                space.pay_for_garbage(old.size);
            }
            Ok(())
        })
    }

    /// Passes a plain entry to `store`, compressed if it `shrinks` and the state has a dictionary.
    #[inline(always)]
    fn stored_as<T>(
        &mut self,
        space: &mut Space,
        entry: Entry<'_>,
        shrinks: bool,
        store: impl FnOnce(&mut Self, &mut Space, Entry<'_>) -> T,
    ) -> T {
        let value = entry.value;
        let is_compressed = shrinks
            && (space.codecs.compressor(self.id.state))
                .is_some_and(|it| it.compress(value, &mut space.compressed));
        let compressed = is_compressed.then(|| std::mem::take(&mut space.compressed));
        let value = compressed.as_deref().unwrap_or(value);
        let outcome = store(
            self,
            space,
            Entry {
                value,
                is_compressed,
                ..entry
            },
        );
        if let Some(room) = compressed {
            space.compressed = room;
        }
        outcome
    }

    /// Indexes an extent that has the staged records. Of two with one key, the first stays.
    pub fn adopt(
        &mut self,
        space: &mut Space,
        extent: Extent,
        staged: &Staging,
    ) -> Result<(), Error> {
        if self.extents.len() == Address::MAX_EXTENTS {
            return Err(Error::PartitionFull);
        }
        space.live_bytes += extent.len() as u64;
        self.size.entries += staged.tags().len() as u64;
        self.size.bytes += staged.plain_size();
        for run in staged.runs() {
            space
                .codecs
                .add(self.id.state, run.dictionary, run.count, run.plain_bytes);
        }
        let extent = self.add(space, extent);
        for (ordinal, &tag) in staged.tags().iter().enumerate() {
            if let Some(&ahead) = staged.tags().get(ordinal + LOOKAHEAD / 2) {
                self.index.expect_search(ahead);
            }
            let address = Address {
                extent,
                offset: staged.offset(ordinal),
            };
            self.index.reserve(tag, space)?;
            if self.index.insert_if_unique(tag, address) {
                continue;
            }
            let record = staged.record(ordinal);
            match self.find(tag, record.entry.key, &space.route, &mut space.scratch)? {
                Some(_) => self.kill(space, Placed::of(address, record), Fate::Moved),
                None => self.index.insert(tag, address, space),
            }
        }
        Ok(())
    }

    /// Returns the record's stamp and whether it was in memory, if there was one. On failure the
    /// record stays.
    pub fn remove(
        &mut self,
        space: &mut Space,
        key: &[u8],
    ) -> Result<Option<(Stamp, bool)>, Error> {
        let tag = Tag::of(space.hasher.hash(key));
        let Some((position, address, old)) =
            self.find(tag, key, &space.route, &mut space.scratch)?
        else {
            return Ok(None);
        };
        let (stamp, old) = (old.entry.stamp, Placed::of(address, old));
        let in_memory = self.extents[address.extent].is_in_memory(address.offset);
        self.index.remove(position, tag, space);
        self.kill(space, old, Fate::Lost);
        space.pay_for_garbage(old.size);
        Ok(Some((stamp, in_memory)))
    }

    /// Removes all records, and shows each to `visit`. The index goes whole, without a search.
    pub fn drain(
        &mut self,
        space: &mut Space,
        mut visit: impl FnMut(Entry<'_>),
    ) -> Result<(), Error> {
        std::mem::take(&mut self.index).clear(space);
        while let Some((extent, found)) = self.next_live(0) {
            let liveness = found.liveness();
            let bytes = found.contents().read(&liveness)?;
            for (offset, record) in liveness.records(&bytes) {
                visit(record.entry);
                self.kill(
                    space,
                    Placed::of(Address { extent, offset }, record),
                    Fate::Lost,
                );
            }
        }
        Ok(())
    }

    /// The first extent from `from_extent` on that has live records, with its number.
    pub fn next_live(&self, from_extent: usize) -> Option<(usize, &Extent)> {
        (from_extent..self.extents.capacity())
            .filter_map(|id| Some((id, self.extents.get(id)?)))
            .find(|(_, extent)| !extent.is_dead())
    }

    /// The number of that extent, and its live records as a batch.
    pub fn peek(
        &self,
        space: &Space,
        from_extent: usize,
    ) -> Result<Option<(usize, Vec<u8>)>, Error> {
        let Some((id, extent)) = self.next_live(from_extent) else {
            return Ok(None);
        };
        let liveness = extent.liveness();
        let bytes = extent.contents().read(&liveness)?;
        let (mut records, mut room) = (Vec::with_capacity(bytes.len()), Vec::new());
        for (_, Record { entry, .. }) in liveness.records(&bytes) {
            batch::push(
                &mut records,
                entry.key,
                space.codecs.plain(self.id.state, entry, &mut room)?,
            );
        }
        Ok(Some((id, records)))
    }

    /// Pins every extent that may have live records of the epoch `since` or later, and says which.
    pub fn pin(&mut self, since: Epoch) -> Vec<(usize, Liveness)> {
        let live = self
            .extents
            .iter_mut()
            .filter(|(_, extent)| !extent.is_dead() && extent.newest_epoch >= since);
        live.map(|(id, extent)| {
            extent.pin();
            (id, extent.liveness())
        })
        .collect()
    }

    pub fn unpin(&mut self, space: &mut Space, extent: usize) {
        self.extents[extent].unpin();
        self.free_if_unused(space, extent);
    }

    /// Appends `entry`, and makes the index forget the `old` address. On failure nothing changes.
    #[inline(always)]
    fn redirect(
        &mut self,
        space: &mut Space,
        at: Position,
        tag: Tag,
        old: Address,
        entry: Entry<'_>,
        tail: Tail,
    ) -> Result<(), Error> {
        let at = self.index.reserve_redirect(at, tag, old, space)?;
        let address = self.append(space, entry, tail)?;
        self.index.redirect(at, tag, address, space);
        Ok(())
    }
}
