//! Leaves the compression of new values to the background.
//!
//! They are stored plain, in short extents of their own. A full one joins a queue, and is then cleaned
//! like any other, which compresses what is still alive. While that queue is full, the task compresses.

use super::{Partition, Tail};
use crate::store::address::Address;
use crate::store::extent::Extent;
use crate::store::record::Entry;
use crate::store::space::{ExtentId, Space};
use crate::store::{Compression, Error};

const MAX_QUEUED_EXTENTS: usize = 64;
/// A shorter extent is not worth a chore, and a longer one leaves the processor's cache.
const EXTENT_BYTES: std::ops::RangeInclusive<usize> = 8 << 10..=32 << 10;
/// With less memory, what waits in the queue would push records out to files, or go there plain itself.
const MIN_ROOM_BYTES: usize = 3 * MAX_QUEUED_EXTENTS * *EXTENT_BYTES.end();

impl Partition {
    #[inline]
    pub(super) fn may_defer(&self, space: &Space, entry: Entry<'_>) -> bool {
        space.has_helper
            && space.uncompressed.len() < MAX_QUEUED_EXTENTS
            && match space.codecs.compression() {
                Compression::Eager => entry.size() <= *EXTENT_BYTES.end(),
                Compression::Auto | Compression::Off => {
                    space.room_bytes() >= MIN_ROOM_BYTES
                        && self.affordable_bytes(space) >= entry.size().max(*EXTENT_BYTES.start())
                }
            }
    }

    #[cold]
    pub(super) fn append_to_new_uncompressed(
        &mut self,
        space: &mut Space,
        entry: Entry<'_>,
    ) -> Result<Address, Error> {
        self.check_room_for_extent()?;
        let mut fresh = Extent::new(space.new_salt());
        fresh.is_uncompressed = true;
        let bytes = self.affordable_bytes(space).min(*EXTENT_BYTES.end());
        fresh.grow(entry.size(), bytes, &space.pool)?;
        let offset = fresh.push(entry).expect("room was made");
        let extent = self.add(space, fresh);
        if let Some(full) = self.tails.get(Tail::Uncompressed) {
            let ticket = &mut self.extents[full].cleaning_ticket;
            (space.uncompressed).send_to_back(ticket, ExtentId::new(self.id, full));
        }
        self.tails.set(Tail::Uncompressed, extent);
        Ok(Address { extent, offset })
    }

    /// What may wait plain in a tail: an eighth of the partition, or less if memory is short.
    #[inline]
    fn affordable_bytes(&self, space: &Space) -> usize {
        space.buffer_bytes(self.size.bytes) / 2
    }
}
