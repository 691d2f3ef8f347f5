//! Moves an extent's buffer to a file. Reads go to the buffer until the last step.

use std::ops::Range;

use spillway_memory::FileBlock;

use crate::store::extent::{self, Extent};
use crate::store::space::ExtentId;
use crate::store::{Error, Store};

/// What one step copies under the lock.
const STEP_BYTES: usize = 16 << 10;

pub(super) struct Write {
    /// What the buffer had at the start. The task may add to it, or write it first.
    range: Range<usize>,
    salt: u32,
    copy: Vec<u8>,
    filed: Option<FileBlock>,
}

impl Write {
    pub fn of(extent: &Extent) -> Self {
        let range = extent.filed_len()..extent.len();
        Self {
            copy: Vec::with_capacity(range.len()),
            range,
            salt: extent.salt(),
            filed: extent.filed().cloned(),
        }
    }

    pub fn step(&mut self, store: &Store, id: ExtentId) -> Result<bool, Error> {
        let is_wanted = |it: &Extent| it.filed_len() == self.range.start && !it.is_dead();
        if self.copy.len() < self.range.len() {
            let piece = self.copy.len()..self.range.len().min(self.copy.len() + STEP_BYTES);
            return store.with_table(|table| {
                let extent = Some(&*table.extent(id)).filter(|it| is_wanted(it));
                let bytes = extent.map(|it| &it.buffered()[piece]);
                Ok(bytes.map(|it| self.copy.extend_from_slice(it)).is_some())
            });
        }
        extent::append_sealed(&mut self.filed, &mut self.copy, self.salt, &store.files)?;
        store.with_table(|table| match self.filed.take() {
            Some(filed) if is_wanted(table.extent(id)) => table.finish_write(id, filed),
            _ => Ok(()),
        })?;
        Ok(false)
    }
}
