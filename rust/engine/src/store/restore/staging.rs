//! An extent that is being laid out for a partition to adopt.

use crate::store::compression::Compressed;
use crate::store::extent::{Extent, FULL_EXTENT_BYTES, Summary};
use crate::store::index::Tag;
use crate::store::partition::extent_bytes;
use crate::store::record::{Entry, Record};
use crate::store::{Error, PartitionId, Store};

/// Fewer records than this join the partition's tail, unless they would be large if they lost their
/// compression on the way.
const MIN_EXTENT_BYTES: usize = 32 << 10;

/// So many values of one dictionary, which are so long in all once they are plain.
#[derive(Clone, Copy)]
pub(in crate::store) struct Run {
    pub dictionary: u8,
    pub count: u64,
    pub plain_bytes: u64,
}

#[derive(Default)]
pub(in crate::store) struct Staging {
    /// Its first `len` bytes are records.
    bytes: Vec<u8>,
    len: usize,
    max_len: usize,
    tags: Vec<Tag>,
    offsets: Vec<u32>,
    plain_size: u64,
    /// Runs of compressed values with one dictionary.
    runs: Vec<Run>,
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

    /// A compressed value gets the number that its `dictionary` has in the store.
    #[inline]
    pub(super) fn push(&mut self, entry: Entry<'_>, dictionary: u8, key_hash: u64) {
        let end = self.len + entry.size();
        if end > self.bytes.len() {
            self.bytes.resize(end.max(FULL_EXTENT_BYTES), 0);
        }
        let value = entry.write(&mut self.bytes[self.len..end], self.tags.len() as u16);
        if let Some(Compressed { plain_len, .. }) = entry.compressed() {
            value[0] = dictionary;
            let mut run = self.runs.pop_if(|last| last.dictionary == dictionary);
            let run = run.get_or_insert(Run {
                dictionary,
                count: 0,
                plain_bytes: 0,
            });
            (run.count, run.plain_bytes) = (run.count + 1, run.plain_bytes + plain_len as u64);
            self.runs.push(*run);
        }
        self.summary.add(Entry { value, ..entry });
        self.tags.push(Tag::of(key_hash));
        self.offsets.push(self.len as u32);
        self.plain_size += entry.plain_size() as u64;
        self.len = end;
    }

    /// Those of the records' keys.
    pub fn tags(&self) -> &[Tag] {
        &self.tags
    }

    pub fn offset(&self, ordinal: usize) -> usize {
        self.offsets[ordinal] as usize
    }

    pub fn record(&self, ordinal: usize) -> Record<'_> {
        Record::read(&self.bytes[self.offset(ordinal)..])
    }

    /// What the records would take without compression.
    pub fn plain_size(&self) -> u64 {
        self.plain_size
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub(super) fn move_to(&mut self, store: &Store, id: PartitionId) -> Result<(), Error> {
        if self.len >= MIN_EXTENT_BYTES || self.plain_size >= FULL_EXTENT_BYTES as u64 {
            let extent = self.build(store)?;
            store.change_set(|table| table.adopt(id, extent, self))?;
        } else if self.len > 0 {
            let mut room = Vec::new();
            store.change_set(|table| {
                (0..self.tags.len()).try_for_each(|ordinal| {
                    let record = self.record(ordinal);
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
        self.offsets.clear();
        self.runs.clear();
        self.fit(store.partition_bytes(id, 1)?);
        (self.len, self.plain_size, self.summary) = (0, 0, Summary::default());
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
