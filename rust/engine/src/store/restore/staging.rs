//! An extent that is being laid out for a partition to adopt.

use crate::store::extent::{Extent, FULL_EXTENT_BYTES, Summary};
use crate::store::index::Tag;
use crate::store::partition::extent_bytes;
use crate::store::record::{Entry, Record};
use crate::store::{Error, PartitionId, Store};

/// Fewer records than this join the partition's tail.
const MIN_EXTENT_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(in crate::store) struct Staging {
    /// Its first `len` bytes are records.
    bytes: Vec<u8>,
    len: usize,
    max_len: usize,
    tags: Vec<Tag>,
    summary: Summary,
}

impl Staging {
    /// Makes the next extent one for a partition of this size.
    pub(super) fn fit(&mut self, partition_bytes: u64) {
        self.max_len = extent_bytes(partition_bytes);
    }

    #[inline]
    pub(super) fn has_room_for(&self, entry: Entry<'_>) -> bool {
        self.len + entry.size() <= self.max_len && self.summary.has_room_for(entry)
    }

    #[inline]
    pub(super) fn push(&mut self, entry: Entry<'_>, key_hash: u64) {
        let end = self.len + entry.size();
        if end > self.bytes.len() {
            self.bytes.resize(end.max(FULL_EXTENT_BYTES), 0);
        }
        entry.write(&mut self.bytes[self.len..end], self.tags.len() as u16);
        self.len = end;
        self.tags.push(Tag::of(key_hash));
        self.summary.add(entry);
    }

    /// Those of the records' keys.
    pub fn tags(&self) -> &[Tag] {
        &self.tags
    }

    /// Each with its offset.
    pub fn records(&self) -> impl Iterator<Item = (usize, Record<'_>)> {
        Record::all(&self.bytes[..self.len])
    }

    pub(super) fn move_to(&mut self, store: &Store, id: PartitionId) -> Result<(), Error> {
        if self.len >= MIN_EXTENT_BYTES {
            let extent = self.build(store)?;
            store.change_set(|table| table.adopt(id, extent, self))?;
        } else if self.len > 0 {
            let mut room = Vec::new();
            store.change_set(|table| {
                self.records().try_for_each(|(_, record)| {
                    let value = table.codecs().plain(id.state, record.entry, &mut room)?;
                    match record.entry.is_compressed {
                        true => table.put(id, record.entry.key, value, None)?,
                        false => table.put_plain(id, record.entry.key, value, None)?,
                    }
                    store.tidy(table)
                })
            })?;
        }
        self.bytes.truncate(FULL_EXTENT_BYTES);
        self.bytes.shrink_to(FULL_EXTENT_BYTES);
        self.tags.clear();
        self.fit(store.partition_bytes(id, 1)?);
        (self.len, self.summary) = (0, Summary::default());
        Ok(())
    }

    /// Once memory is short it goes straight to a file, where it would push another.
    fn build(&mut self, store: &Store) -> Result<Extent, Error> {
        let salt = store.with_table(|table| Ok(table.new_salt()))?;
        let (records, count) = (&mut self.bytes[..self.len], self.tags.len() as u16);
        let extent = || Extent::of(count, self.len, self.summary, salt);
        let fits = self.len <= FULL_EXTENT_BYTES;
        if !fits || !store.memory.has_room_for_restored(self.len) {
            match extent().written_to(&store.files, records) {
                // Memory has a little more room, and says so once it has none.
                Err(_) if fits => {}
                outcome => return outcome,
            }
        }
        extent().copied_to(store.memory.pool(), records)
    }
}
