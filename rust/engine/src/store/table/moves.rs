//! What moves between a store's memory and its files, and in which order.

use spillway_memory::FileBlock;

use super::Table;
use crate::store::index::Footprint;
use crate::store::partition::Partition;
use crate::store::row::StateRow;
use crate::store::space::ExtentId;
use crate::store::{Error, PartitionId};

/// Goes round the extents or the segments of all partitions. It needs no memory for each of them.
#[derive(Default)]
pub(super) struct Hand {
    state: usize,
    group: usize,
    item: usize,
}

impl Hand {
    /// Moves past the next item that `pick` finds in a partition, from a given number on.
    fn advance(
        &mut self,
        states: &[StateRow],
        pick: impl Fn(&Partition, usize) -> Option<usize>,
    ) -> Option<(PartitionId, usize)> {
        for _ in 0..2 {
            while let Some(row) = states.get(self.state) {
                while let Some(place) = row.partitions.get(self.group) {
                    if let Some(item) = place.as_ref().and_then(|it| pick(it, self.item)) {
                        self.item = item + 1;
                        let (state, group) = (self.state as u16, self.group as u16);
                        return Some((PartitionId { state, group }, item));
                    }
                    (self.group, self.item) = (self.group + 1, 0);
                }
                (self.state, self.group) = (self.state + 1, 0);
            }
            self.state = 0;
        }
        None
    }
}

impl Table {
    /// The memory that moving extents and the log of deletions to files could free.
    pub fn record_bytes(&self) -> usize {
        self.space.resident.bytes() + self.deletions.resident_bytes()
    }

    pub fn index_footprint(&self) -> Footprint {
        self.space.index
    }

    /// Moves a run of the log to a file, or else the coldest extent in memory.
    pub fn move_records_to_file(&mut self) -> Result<(), Error> {
        if self.deletions.move_to_file()? {
            return Ok(());
        }
        self.coldest_extent().map_or(Ok(()), |id| {
            self.change(id.partition, |it, space| {
                it.move_to_file(space, id.extent())
            })
        })
    }

    /// The extent in memory that should go to a file first, giving those in use a second chance. It
    /// goes to the back of the queue, so that it is not chosen again while it is being written.
    pub fn coldest_extent(&mut self) -> Option<ExtentId> {
        // After this many, all are as warm as each other, and the search is not worth its time.
        let mut chances = self.space.buffered.len().min(1024);
        loop {
            let id = self.space.buffered.front()?;
            let (extent, space) = self.extent_in_space(id);
            space.buffered.send_to_back(&mut extent.buffered_ticket, id);
            if !extent.referenced.take() || chances == 0 {
                return Some(id);
            }
            chances -= 1;
        }
    }

    /// See [`Extent::finish_write`](crate::store::extent::Extent::finish_write).
    pub fn finish_write(&mut self, id: ExtentId, filed: FileBlock) -> Result<(), Error> {
        self.change(id.partition, |it, space| {
            it.finish_write(space, id.extent(), filed)
        })
    }

    /// The buffers of its extents.
    pub fn buffer_bytes(&self) -> usize {
        self.space.resident.bytes()
    }

    /// Segments take turns, which under even load picks the fullest overlay. Some segment must
    /// have movable bytes.
    pub fn move_segment_to_file(&mut self) -> Result<(), Error> {
        let all = self.space.index;
        let next = self.outward_hand.advance(&self.states, |it, from| {
            it.index.next_segment(from, |it| it.is_worth_writing(all))
        });
        let (id, segment) = next.expect("not all are below the average");
        self.change(id, |it, space| it.index.move_to_file(segment, space))
    }

    /// Cleans an extent that may need an expired dictionary, and tells whether there was one.
    pub fn recompress(&mut self) -> Result<bool, Error> {
        let is_empty = |state: u16| {
            self.states
                .get(usize::from(state))
                .is_none_or(|it| it.size.entries == 0)
        };
        let expired = self.space.codecs.expire(is_empty);
        let pick = |it: &Partition, from| it.next_needing(from, &expired);
        let next = (!expired.is_empty()).then(|| self.expiry_hand.advance(&self.states, pick));
        let Some((id, extent)) = next.flatten() else {
            return Ok(false);
        };
        self.change(id, |it, space| it.clean(space, extent))
            .map(|()| true)
    }

    /// Brings one thing back from the files if memory has room to spare, and tells whether it did.
    /// What leaves last returns first: indexes, then extents, then the log.
    pub fn load_one(&mut self) -> Result<bool, Error> {
        if self.space.index.filed_bytes > 0 {
            if !self.space.memory.has_room_for_segment() {
                return Ok(false);
            }
            let next = self.inward_hand.advance(&self.states, |it, from| {
                it.index.next_segment(from, |it| it.filed_bytes > 0)
            });
            let (id, segment) = next.expect("the counts have a segment in a file");
            self.change(id, |it, space| it.index.load(segment, space))?;
            return Ok(true);
        }
        if !self.space.memory.has_room_for(0) {
            return Ok(false);
        }
        if self.space.loadable_extents == 0 {
            return self.deletions.load();
        }
        let next = (self.inward_hand).advance(&self.states, Partition::next_loadable);
        let (id, extent) = next.expect("the counts have an extent in a file");
        self.change(id, |it, space| it.load(space, extent))
    }
}
