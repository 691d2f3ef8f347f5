//! Cleans an extent: reads, checks and compresses it without the lock, and moves a few records at a time.

use crate::store::compression::ValueCompressor;
use crate::store::extent::Contents;
use crate::store::hasher::KeyHasher;
use crate::store::liveness::Liveness;
use crate::store::partition::Survivor;
use crate::store::space::ExtentId;
use crate::store::table::Table;
use crate::store::{Error, Store};

/// What one step moves under the lock.
const STEP_RECORDS: usize = 8;

pub(super) struct Cleaning {
    hasher: KeyHasher,
    /// Nothing unless the extent is an uncompressed one.
    compressor: Option<ValueCompressor>,
    liveness: Liveness,
    unread: Option<Contents>,
    bytes: Vec<u8>,
    survivors: Vec<Survivor>,
}

impl Cleaning {
    pub fn of(table: &mut Table, id: ExtentId) -> Self {
        let extent = table.extent(id);
        let (liveness, contents) = (extent.liveness(), extent.contents());
        let compressor = match extent.is_uncompressed {
            true => table.codecs().compressor(id.partition.state).cloned(),
            false => None,
        };
        Self {
            hasher: table.hasher().clone(),
            compressor,
            liveness,
            unread: Some(contents),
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
        let survivors = &mut self.survivors[left..];
        if let Some(compressor) = &mut self.compressor {
            (survivors.iter_mut()).for_each(|it| it.compress(&self.bytes, compressor));
        }
        store.with_table(|table| {
            table.relocate(id, &self.bytes, survivors, self.compressor.as_ref())?;
            store.memory.make_room(table)
        })?;
        self.survivors.truncate(left);
        Ok(left > 0)
    }
}
