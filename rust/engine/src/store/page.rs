//! A page of a sorted set's tree.
//!
//! ```text
//! level: u8 | length of the entries: u32 | entries, as a batch sorted by key | padding
//! ```
//! A leaf has level 0. Above that, an entry's value is a child's number, and its key is the least
//! that the child may hold; the first entry's key is ignored.

use super::batch;

const HEADER_BYTES: usize = 5;
const FULL_BYTES: usize = 2048;
/// A stored page keeps its size through a few changes, so that it can be overwritten in place.
const PADDING_STEP_BYTES: usize = 256;

/// A page that is being changed.
#[derive(Default)]
pub(super) struct Page {
    pub level: u8,
    pub entries: Vec<u8>,
}

/// The level and the entries of a stored page.
pub(super) fn parse(stored: &[u8]) -> (u8, &[u8]) {
    let (&[level, len @ ..], rest) = stored.split_first_chunk::<HEADER_BYTES>().expect("a page");
    (level, &rest[..u32::from_le_bytes(len) as usize])
}

/// The child that may hold `key`, and the offset of its entry.
pub(super) fn child_for(entries: &[u8], key: &[u8]) -> (u64, usize) {
    let below = with_offsets(entries).take_while(|&(offset, least, _)| offset == 0 || least <= key);
    let (offset, _, child) = below.last().expect("no page is empty");
    (
        u64::from_le_bytes(child.try_into().expect("a page number")),
        offset,
    )
}

impl Page {
    pub fn read(stored: &[u8]) -> Self {
        let (level, entries) = parse(stored);
        Self {
            level,
            entries: entries.to_vec(),
        }
    }

    pub fn to_stored(&self) -> Vec<u8> {
        let len = (self.entries.len() as u32).to_le_bytes();
        let padded_len = (HEADER_BYTES + self.entries.len()).next_multiple_of(PADDING_STEP_BYTES);
        let mut stored = Vec::with_capacity(padded_len);
        stored.push(self.level);
        stored.extend_from_slice(&len);
        stored.extend_from_slice(&self.entries);
        stored.resize(padded_len, 0);
        stored
    }

    /// The offset of the key's entry, or else the offset at which that would go.
    pub fn search(&self, key: &[u8]) -> Result<usize, usize> {
        match with_offsets(&self.entries).find(|&(_, other, _)| other >= key) {
            Some((offset, other, _)) if other == key => Ok(offset),
            Some((offset, ..)) => Err(offset),
            None => Err(self.entries.len()),
        }
    }

    /// The offset that follows the entry at `offset`.
    pub fn after(&self, offset: usize) -> usize {
        let next = with_offsets(&self.entries[offset..]).nth(1);
        next.map_or(self.entries.len(), |(len, ..)| offset + len)
    }

    pub fn insert(&mut self, offset: usize, key: &[u8], value: &[u8]) {
        let old_len = self.entries.len();
        batch::push(&mut self.entries, key, value);
        let added_len = self.entries.len() - old_len;
        self.entries[offset..].rotate_right(added_len);
    }

    pub fn remove(&mut self, offset: usize) {
        let end = self.after(offset);
        self.entries.drain(offset..end);
    }

    pub fn first_key(&self) -> &[u8] {
        batch::records(&self.entries)
            .next()
            .expect("no page is empty")
            .0
    }

    /// Cuts a page that has outgrown its size, and returns the upper part. Keys that arrive in
    /// order leave full pages behind: an entry just added at the end is cut off alone.
    pub fn split_if_full(&mut self, added_at: usize) -> Option<Self> {
        if self.entries.len() <= FULL_BYTES {
            return None;
        }
        let offsets: Vec<_> = with_offsets(&self.entries)
            .map(|(offset, ..)| offset)
            .collect();
        // With fewer entries, long keys could make the tree grow taller with every insertion.
        if offsets.len() < 4 {
            return None;
        }
        let cut = if offsets.last() == Some(&added_at) {
            added_at
        } else {
            offsets[offsets.len() / 2]
        };
        Some(Self {
            level: self.level,
            entries: self.entries.split_off(cut),
        })
    }
}

fn with_offsets(entries: &[u8]) -> impl Iterator<Item = (usize, &[u8], &[u8])> {
    batch::records(entries).scan(0, |next, (key, value)| {
        let offset = *next;
        *next += batch::HEADER_BYTES + key.len() + value.len();
        Some((offset, key, value))
    })
}
