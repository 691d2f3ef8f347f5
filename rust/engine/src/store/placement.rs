//! Which physical partition has the records of a state's key group.
//!
//! A partition costs about 700 bytes that cannot spill, and a backend may have 32,768 key groups for
//! each of its states. So beyond the first few, a key group is a *guest* for as long as it is small: it
//! shares a *host* with its neighbours, where its keys begin with a byte that tells it from them.
//!
//! ```text
//! places in a row:  the first key groups | hosts | key groups that have outgrown their host
//! ```

use super::{PartitionId, Size};

const FIRST_GROUPS: u16 = 256;
/// Going through one guest's records reads those of all, which is why these two are not larger.
const GUESTS_PER_HOST: u16 = 32;
pub(super) const MAX_GUEST_BYTES: u64 = 8 << 10;
const HOSTS: u16 = (1 << 15) / GUESTS_PER_HOST;

/// Where a key group's records are.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Own(PartitionId),
    Host(PartitionId),
}

/// What a guest has in its host.
#[derive(Clone, Copy, Default)]
pub(super) struct GuestSize {
    entries: u16,
    bytes: u16,
}

impl GuestSize {
    pub fn get(self) -> Size {
        Size {
            entries: self.entries.into(),
            bytes: self.bytes.into(),
        }
    }

    /// Takes the sizes of its host around a change to one of its records.
    pub fn follow(&mut self, before: Size, after: Size) {
        self.entries = (u64::from(self.entries) + after.entries - before.entries) as u16;
        self.bytes = (u64::from(self.bytes) + after.bytes - before.bytes) as u16;
    }
}

#[inline]
pub(super) fn may_be_guest(id: PartitionId) -> bool {
    id.group >= FIRST_GROUPS
}

#[inline]
pub(super) fn own_place(id: PartitionId) -> PartitionId {
    let group = id.group + HOSTS * u16::from(may_be_guest(id));
    PartitionId { group, ..id }
}

pub(super) fn host_place(id: PartitionId) -> PartitionId {
    let group = FIRST_GROUPS + id.group / GUESTS_PER_HOST;
    PartitionId { group, ..id }
}

/// The key group whose own place this is. Nothing for a host.
pub(super) fn owner_of(place: u16) -> Option<u16> {
    match place {
        ..FIRST_GROUPS => Some(place),
        _ => place
            .checked_sub(HOSTS)
            .filter(|&group| group >= FIRST_GROUPS),
    }
}

/// The first byte of a guest's keys.
pub(super) fn mark_of(id: PartitionId) -> u8 {
    (id.group % GUESTS_PER_HOST) as u8
}

/// The guest with this mark, in the host that `id` has.
pub(super) fn neighbour(id: PartitionId, mark: u8) -> PartitionId {
    let group = id.group - id.group % GUESTS_PER_HOST + u16::from(mark);
    PartitionId { group, ..id }
}
