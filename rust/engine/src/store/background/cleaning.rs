//! Cleans an extent: reads and checks it without the lock, and then moves a few records at a time.

use crate::store::extent::{Contents, Extent};
use crate::store::hasher::KeyHasher;
use crate::store::liveness::Liveness;
use crate::store::partition::Survivor;
use crate::store::space::ExtentId;
use crate::store::{Error, Store};

/// What one step moves under the lock.
const STEP_RECORDS: usize = 8;

pub(super) struct Cleaning {
    hasher: KeyHasher,
    liveness: Liveness,
    unread: Option<Contents>,
    bytes: Vec<u8>,
    survivors: Vec<Survivor>,
}

impl Cleaning {
    pub fn of(extent: &Extent, hasher: KeyHasher) -> Self {
        Self {
            hasher,
            liveness: extent.liveness(),
            unread: Some(extent.contents()),
            bytes: Vec::new(),
            survivors: Vec::new(),
        }
    }

    pub fn step(&mut self, store: &Store, id: ExtentId) -> Result<bool, Error> {
        if let Some(contents) = self.unread.take() {
            self.bytes = contents.read(&self.liveness)?;
            self.survivors = Survivor::all(&self.liveness, &self.bytes, &self.hasher);
            return Ok(true);
        }
        let left = self.survivors.len().saturating_sub(STEP_RECORDS);
        store.with_table(|table| {
            table.relocate(id, &self.bytes, &self.survivors[left..])?;
            store.memory.make_room(table)
        })?;
        self.survivors.truncate(left);
        Ok(left > 0)
    }
}
