//! The records of key groups that share a partition, as [`placement`] describes.

use super::{Table, grown_to, partition};
use crate::store::partition::Partition;
use crate::store::placement::{self, Home, MAX_GUEST_BYTES, mark_of};
use crate::store::record::Entry;
use crate::store::row::Kind;
use crate::store::space::Space;
use crate::store::{Error, Outline, PartitionId, Size, batch};

impl Table {
    #[inline]
    pub(super) fn home(&self, id: PartitionId) -> Home {
        match placement::may_be_guest(id) {
            true => self.home_of_later(id),
            false => Home::Own(id),
        }
    }

    /// The buckets of a timer queue are no key groups.
    fn home_of_later(&self, id: PartitionId) -> Home {
        let Some(row) = self.states.get(usize::from(id.state)) else {
            return Home::Host(placement::host_place(id));
        };
        if matches!(row.kind, Kind::Timers(_)) {
            return Home::Own(id);
        }
        let own = placement::own_place(id);
        match row.partitions.get(usize::from(own.group)) {
            Some(Some(_)) => Home::Own(own),
            _ => Home::Host(placement::host_place(id)),
        }
    }

    pub(super) fn guest_size(&self, id: PartitionId) -> Size {
        let row = self.states.get(usize::from(id.state));
        let size = row.and_then(|row| row.guests.get(usize::from(id.group)));
        size.map_or_else(Size::default, |size| size.get())
    }

    /// Leaves the key as the host has it in `guest_key`.
    pub(super) fn mark_key(&mut self, id: PartitionId, key: &[u8]) {
        self.guest_key.clear();
        self.guest_key.push(mark_of(id));
        self.guest_key.extend_from_slice(key);
    }

    /// Runs `work` on the host, with the key as it has that.
    #[inline(never)]
    pub(super) fn change_guest<T>(
        &mut self,
        id: PartitionId,
        key: &[u8],
        work: impl FnOnce(&mut Partition, &mut Space, &[u8]) -> T,
    ) -> T {
        self.mark_key(id, key);
        let (marked, before) = (std::mem::take(&mut self.guest_key), self.row(id.state).size);
        let outcome = self.change(placement::host_place(id), |it, space| {
            work(it, space, &marked)
        });
        let row = self.row(id.state);
        grown_to(&mut row.guests, id.group).follow(before, row.size);
        self.guest_key = marked;
        outcome
    }

    #[inline(never)]
    pub(super) fn put_as_guest(
        &mut self,
        id: PartitionId,
        key: &[u8],
        value_len: usize,
        put: impl FnOnce(&mut Partition, &mut Space, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.guest_size(id).bytes + (key.len() + value_len) as u64 <= MAX_GUEST_BYTES {
            return self.change_guest(id, key, put);
        }
        self.leave_host(id)?;
        self.change(placement::own_place(id), |it, space| put(it, space, key))
    }

    /// As [`Self::peek`].
    pub(super) fn peek_as_guest(
        &mut self,
        id: PartitionId,
        from_extent: usize,
    ) -> Result<Option<(usize, Vec<u8>)>, Error> {
        let mut records = Vec::new();
        let visit = |it: Entry<'_>| batch::push(&mut records, it.key, it.value);
        Ok(self
            .visit_guest(id, from_extent, visit)?
            .map(|extent| (extent, records)))
    }

    /// As [`Self::outline`].
    pub(super) fn outline_as_guest(
        &mut self,
        id: PartitionId,
        from_extent: usize,
        mut visit: impl FnMut(Outline<'_>),
    ) -> Result<Option<usize>, Error> {
        let visited = self.visit_guest(id, from_extent, |it| visit(Outline::of(it)))?;
        Ok(visited.map(|extent| extent + 1))
    }

    /// Visits the guest's records in the first extent from this one on that has any, and says which.
    fn visit_guest(
        &mut self,
        id: PartitionId,
        mut from_extent: usize,
        mut visit: impl FnMut(Entry<'_>),
    ) -> Result<Option<usize>, Error> {
        let has_records = self.guest_size(id).entries > 0;
        let host = partition(&mut self.states, placement::host_place(id));
        let Some(host) = host.filter(|_| has_records) else {
            return Ok(None);
        };
        while let Some((number, extent)) = host.next_live(from_extent) {
            let (liveness, mut has_any) = (extent.liveness(), false);
            for (_, record) in liveness.records(&extent.contents().read(&liveness)?) {
                if let Some(key) = record.entry.key.strip_prefix(&[mark_of(id)]) {
                    let value =
                        self.space
                            .codecs
                            .plain(id.state, record.entry, &mut self.space.plain)?;
                    visit(Entry {
                        key,
                        value,
                        is_compressed: false,
                        ..record.entry
                    });
                    has_any = true;
                }
            }
            if has_any {
                return Ok(Some(number));
            }
            from_extent = number + 1;
        }
        Ok(None)
    }

    /// Moves the guest's records to a partition of its own.
    #[cold]
    pub(super) fn leave_host(&mut self, id: PartitionId) -> Result<(), Error> {
        let (mut records, mut from_extent) = (Vec::new(), 0);
        let mut collect =
            |it: Entry<'_>| records.push((it.key.to_vec(), it.value.to_vec(), it.stamp));
        while let Some(extent) = self.visit_guest(id, from_extent, &mut collect)? {
            from_extent = extent + 1;
        }
        self.is_torn = true;
        for (key, value, stamp) in records {
            self.change(placement::own_place(id), |it, space| {
                it.put(space, &key, &value, Some(stamp), true)
            })?;
            self.change_guest(id, &key, |it, space, key| it.remove(space, key))?;
        }
        self.is_torn = false;
        Ok(())
    }
}
