//! Puts the records of a chain of checkpoint files into a store. Several threads can, each with a
//! [`Restorer`] and key groups of its own.
//!
//! The newest file comes first, so a record is stored only if it is the last word on its key. Most of
//! the work is to lay records out as extents and to write these, which needs no lock.

mod staging;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use spillway_memory::contain;

pub(super) use self::staging::Staging;
use super::collections::{NUMBER_BYTES, number_of_part};
use super::compression::{Compressed, Dictionaries, PLAIN};
use super::hasher::KeyHasher;
use super::record::Entry;
use super::{Error, PartitionId, Stamp, Store, batch};

/// What a block's records say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// Each sets its key's value.
    Writes,
    /// The same with tagged values.
    TaggedWrites,
    /// Each deletes its key.
    Deletes,
    /// Each key is the number of a split collection, all of whose parts are deleted.
    Drops,
}

/// One thread's part of a restore. Nothing else may use the store's key groups meanwhile.
pub struct Restorer {
    store: Store,
    hasher: KeyHasher,
    /// Counts the files, from 1.
    file: u32,
    /// The file's dictionaries by state, and what their numbers are in the store.
    dictionaries: HashMap<u16, Dictionaries>,
    numbers: HashMap<(u16, u8), u8>,
    /// The deleted keys, each with the first file that deletes it.
    deleted: Store,
    dropped: HashMap<PartitionId, HashSet<u64>>,
    staging: Staging,
    /// The partition that is being staged, and whether it had records before this file's.
    staged: Option<(PartitionId, bool)>,
}

type Records<'a> = Vec<(&'a [u8], &'a [u8])>;

impl Store {
    /// See [`Restorer`].
    pub fn restorer(&self) -> Result<Restorer, Error> {
        Ok(Restorer {
            store: self.clone(),
            hasher: self.with_table(|table| Ok(table.hasher().clone()))?,
            file: 1,
            dictionaries: HashMap::new(),
            numbers: HashMap::new(),
            deleted: self.scratch(),
            dropped: HashMap::new(),
            staging: Staging::default(),
            staged: None,
        })
    }
}

impl Restorer {
    /// Gives a dictionary that the file's values of a state may name.
    pub fn add_dictionary(&mut self, state: u16, number: u8, bytes: &[u8]) -> Result<(), Error> {
        let (own, dictionary) = (
            self.dictionaries.entry(state).or_default(),
            Arc::from(bytes),
        );
        if own.get(number).is_none() {
            let held = (self.store).with_table(|it| Ok(it.codecs().hold(state, &dictionary)))?;
            self.numbers.extend(held.map(|it| ((state, number), it)));
            own.set(number, Some(dictionary));
        }
        Ok(())
    }

    /// Takes a block of the file. False if it makes no sense, and then the restore must end.
    pub fn load(&mut self, id: PartitionId, kind: BlockKind, block: &[u8]) -> Result<bool, Error> {
        let Some(mut records) = batch::parse(block) else {
            return Ok(false);
        };
        let (holds_parts, holds_timers) = (self.store).with_table(|table| {
            Ok((table.holds_parts(id.state), table.is_timer_queue(id.state)))
        })?;
        let is_part = |(key, _): &(&[u8], _)| key.len() >= NUMBER_BYTES;
        if (holds_parts && !records.iter().all(is_part))
            || (kind == BlockKind::Drops && !holds_parts)
        {
            return Ok(false);
        }
        match kind {
            BlockKind::Deletes => self.note_deleted(id, &records)?,
            BlockKind::Drops => {
                let numbers = records.iter().filter_map(|(key, _)| number_of_part(key));
                self.dropped.entry(id).or_default().extend(numbers);
            }
            BlockKind::Writes | BlockKind::TaggedWrites => {
                self.remove_deleted(id, &mut records)?;
                if !holds_timers {
                    return self.write(id, records, kind == BlockKind::TaggedWrites);
                }
                self.store
                    .restore_timers(id, records.iter().map(|it| it.0).collect())?;
            }
        }
        Ok(true)
    }

    /// Stores what is left of the file. The next blocks are of an older one.
    pub fn end_file(&mut self) -> Result<(), Error> {
        self.flush()?;
        self.staged = None;
        self.file += 1;
        self.release_dictionaries()
    }

    fn note_deleted(&self, id: PartitionId, records: &Records<'_>) -> Result<(), Error> {
        self.deleted.with_table(|table| {
            for (key, _) in records {
                if table.get(id, key)?.is_none() {
                    table.put(id, key, &self.file.to_be_bytes(), Some(Stamp(0)))?;
                    self.deleted.tidy(table)?;
                }
            }
            Ok(())
        })
    }

    /// A file's deletions come before its own writes.
    fn remove_deleted(&self, id: PartitionId, records: &mut Records<'_>) -> Result<(), Error> {
        if let Some(dropped) = self.dropped.get(&id) {
            records.retain(|(key, _)| number_of_part(key).is_none_or(|it| !dropped.contains(&it)));
        }
        let file = self.file.to_be_bytes();
        self.deleted.with_table(|table| match table.entries(id) {
            0 => Ok(()),
            _ => try_retain(records, |key| {
                Ok(table.get(id, key)?.is_none_or(|it| it.value == file))
            }),
        })
    }

    fn write(
        &mut self,
        id: PartitionId,
        mut records: Records<'_>,
        tagged: bool,
    ) -> Result<bool, Error> {
        if self.staged.is_none_or(|(staged, _)| staged != id) {
            self.flush()?;
            let bytes = self.store.partition_bytes(id, 1)?;
            self.staging.fit(bytes);
            self.staged = Some((id, bytes > 0));
        }
        if self.staged == Some((id, true)) {
            (self.store)
                .with_table(|table| try_retain(&mut records, |key| Ok(!table.has(id, key)?)))?;
        }
        self.store
            .count_restored_parts(id, records.iter().map(|it| it.0))?;
        let (mut room, mut renumbering) = (Vec::new(), (PLAIN, None));
        for (key, value) in records {
            let (value, is_compressed) = match value {
                _ if !tagged => (value, false),
                [PLAIN, plain @ ..] => (plain, false),
                _ => {
                    let Some(Compressed { dictionary, .. }) = Compressed::parse(value) else {
                        return Ok(false);
                    };
                    if renumbering.0 != dictionary {
                        renumbering = (
                            dictionary,
                            self.numbers.get(&(id.state, dictionary)).copied(),
                        );
                    }
                    if renumbering.1.is_some() {
                        (value, true)
                    } else {
                        let own = self.dictionaries.get(&id.state);
                        let Some(Ok(plain)) = own.map(|it| it.decompress(value, &mut room)) else {
                            return Ok(false);
                        };
                        (plain, false)
                    }
                }
            };
            let entry = Entry {
                key,
                value,
                stamp: Stamp::born(0),
                is_compressed,
            };
            if !self.staging.has_room_for(entry) {
                self.flush()?;
            }
            self.staging
                .push(entry, renumbering.1.unwrap_or(PLAIN), self.hasher.hash(key));
        }
        Ok(true)
    }

    fn flush(&mut self) -> Result<(), Error> {
        match self.staged {
            Some((id, _)) => self.staging.move_to(&self.store, id),
            None => Ok(()),
        }
    }

    fn release_dictionaries(&mut self) -> Result<(), Error> {
        self.dictionaries.clear();
        self.store.with_table(|table| {
            for ((state, _), number) in self.numbers.drain() {
                table.codecs().release(state, number);
            }
            Ok(())
        })
    }
}

impl Drop for Restorer {
    fn drop(&mut self) {
        // Only a poisoned store fails here, and it frees everything when it is dropped.
        contain("ending a restore", || self.release_dictionaries());
    }
}

fn try_retain(
    records: &mut Records<'_>,
    mut stays: impl FnMut(&[u8]) -> Result<bool, Error>,
) -> Result<(), Error> {
    let mut count = 0;
    for position in 0..records.len() {
        records[count] = records[position];
        count += usize::from(stays(records[count].0)?);
    }
    records.truncate(count);
    Ok(())
}
