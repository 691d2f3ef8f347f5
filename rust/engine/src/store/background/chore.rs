//! One extent's write or cleaning, in steps that each hold the store's lock for microseconds.

use spillway_memory::contain;

use super::Lead;
use super::cleaning::Cleaning;
use super::write::Write;
use crate::store::space::ExtentId;
use crate::store::table::Table;
use crate::store::{Error, SlotMemory, Store};

pub(super) enum Work {
    Write(Write),
    Cleaning(Cleaning),
}

/// It pins its extent, as a view does: the records that it has seen can die and can move between
/// memory and a file, but keep their bytes and addresses. Anything else may happen between two steps.
pub struct Chore {
    store: Store,
    extent: ExtentId,
    work: Work,
}

/// Pins the extent.
pub(super) fn choose(table: &mut Table, memory: &SlotMemory) -> Option<(ExtentId, Work)> {
    if memory.wants_write(table, Lead::Long)
        && let Some(id) = table.coldest_extent()
    {
        let extent = table.extent(id);
        extent.pin();
        return Some((id, Work::Write(Write::of(extent))));
    }
    let id = table.next_to_compress().or_else(|| table.next_to_clean())?;
    table.extent(id).pin();
    Some((id, Work::Cleaning(Cleaning::of(table, id))))
}

impl Chore {
    pub(super) fn new(store: Store, extent: ExtentId, work: Work) -> Self {
        Self {
            store,
            extent,
            work,
        }
    }

    /// True if there is another step. After an error there is none, and the store is whole.
    pub fn step(&mut self) -> Result<bool, Error> {
        match &mut self.work {
            Work::Write(write) => write.step(&self.store, self.extent),
            Work::Cleaning(cleaning) => cleaning.step(&self.store, self.extent),
        }
    }
}

impl Drop for Chore {
    fn drop(&mut self) {
        // Only a poisoned store fails here, and it frees everything when it is dropped.
        let unpin = |table: &mut Table| {
            table.unpin(self.extent);
            Ok(())
        };
        contain("ending a chore", || self.store.with_table(unpin));
    }
}
