//! A page of a sorted set's tree.
//!
//! ```text
//! level: u8 | value length: u8 | count: u16 | where each entry ends: u32 | entries | padding
//! ```
//! An entry is a key and then a value, and the entries are in the order of their keys. A leaf has
//! level 0 and empty values. Above that, a value is a child's number, and its key is the least that the child may
//! hold; the first key is ignored.

use std::hint::black_box;
use std::ops::Range;

const HEADER_BYTES: usize = 4;
const CACHE_LINE_BYTES: usize = 64;
const FULL_BYTES: usize = 2048;
/// A stored page keeps its size through a few changes, so that it can be overwritten in place.
const PADDING_STEP_BYTES: usize = 256;

/// A page in the form in which it is stored, borrowed or owned.
#[derive(Clone, Copy)]
pub(super) struct Page<B>(pub B);

impl<B: AsRef<[u8]>> Page<B> {
    pub fn level(&self) -> u8 {
        self.0.as_ref()[0]
    }

    pub fn count(&self) -> usize {
        let bytes = self.0.as_ref();
        usize::from(u16::from_le_bytes([bytes[2], bytes[3]]))
    }

    /// The key and the value at a position.
    #[inline]
    pub fn entry(&self, position: usize) -> (&[u8], &[u8]) {
        let entry = self.bytes_of(position..position + 1);
        entry.split_at(entry.len() - self.value_len())
    }

    /// Fetches all of the page at once. A search would wait for one cache line after another.
    pub fn warm(&self) {
        let lines = self
            .0
            .as_ref()
            .iter()
            .take(FULL_BYTES)
            .step_by(CACHE_LINE_BYTES);
        black_box(lines.fold(0, |all, byte| all ^ byte));
    }

    /// The position of the key, or else the position that it would take.
    pub fn search(&self, key: &[u8]) -> Result<usize, usize> {
        let (mut low, mut high) = (usize::from(self.level() > 0), self.count());
        while low < high {
            let middle = low.midpoint(high);
            match self.entry(middle).0.cmp(key) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Ok(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        Err(low)
    }

    /// In an inner page, the position of the child that may hold `key`.
    pub fn position_for(&self, key: &[u8]) -> usize {
        self.search(key).unwrap_or_else(|next| next - 1)
    }

    pub fn child(&self, position: usize) -> u64 {
        u64::from_le_bytes(self.entry(position).1.try_into().expect("a page number"))
    }

    pub fn inserting(&self, position: usize, key: &[u8], value: &[u8]) -> Page<Vec<u8>> {
        self.splice(0..position, Some((key, value)), position..self.count())
    }

    pub fn removing(&self, position: usize) -> Page<Vec<u8>> {
        self.splice(0..position, None, position + 1..self.count())
    }

    /// The two parts of a page that has outgrown its size. Keys that arrive in order leave full
    /// pages behind: an entry just added at the end is cut off alone.
    pub fn split_if_full(&self, added_at: usize) -> Option<[Page<Vec<u8>>; 2]> {
        let count = self.count();
        // With fewer entries, long keys could make the tree grow taller with every insertion.
        (self.0.as_ref().len() > FULL_BYTES && count >= 4).then(|| {
            let cut = if added_at == count - 1 {
                added_at
            } else {
                count / 2
            };
            [0..cut, cut..count].map(|part| self.splice(part, None, 0..0))
        })
    }

    fn value_len(&self) -> usize {
        usize::from(self.0.as_ref()[1])
    }

    /// Where the entry at `position` starts, counted from the first.
    #[inline]
    fn start(&self, position: usize) -> usize {
        let ends = self.0.as_ref()[HEADER_BYTES..].as_chunks().0;
        position
            .checked_sub(1)
            .map_or(0, |before| u32::from_le_bytes(ends[before]) as usize)
    }

    #[inline]
    fn bytes_of(&self, positions: Range<usize>) -> &[u8] {
        let entries = &self.0.as_ref()[HEADER_BYTES + 4 * self.count()..];
        &entries[self.start(positions.start)..self.start(positions.end)]
    }

    /// A page of two runs of this one's entries, perhaps with a new entry between them.
    fn splice(
        &self,
        before: Range<usize>,
        new: Option<(&[u8], &[u8])>,
        after: Range<usize>,
    ) -> Page<Vec<u8>> {
        let (key, value) = new.unwrap_or_default();
        let parts = [
            self.bytes_of(before.clone()),
            key,
            value,
            self.bytes_of(after.clone()),
        ];
        let count = before.len() + usize::from(new.is_some()) + after.len();
        let len = HEADER_BYTES + 4 * count + parts.iter().map(|part| part.len()).sum::<usize>();
        let padded_len = len.next_multiple_of(PADDING_STEP_BYTES);

        let mut page = Vec::with_capacity(padded_len);
        page.extend_from_slice(&self.0.as_ref()[..2]);
        page.extend_from_slice(&(count as u16).to_le_bytes());
        let new_end = parts[0].len() + key.len() + value.len();
        self.copy_ends(before, 0, &mut page);
        if new.is_some() {
            page.extend_from_slice(&(new_end as u32).to_le_bytes());
        }
        self.copy_ends(after, new_end, &mut page);
        for part in parts {
            page.extend_from_slice(part);
        }
        page.resize(padded_len, 0);
        Page(page)
    }

    fn copy_ends(&self, positions: Range<usize>, new_start: usize, page: &mut Vec<u8>) {
        let shift = (new_start as u32).wrapping_sub(self.start(positions.start) as u32);
        let copied_at = page.len();
        page.extend_from_slice(
            &self.0.as_ref()[HEADER_BYTES..][4 * positions.start..4 * positions.end],
        );
        for end in page[copied_at..].as_chunks_mut().0 {
            *end = u32::from_le_bytes(*end).wrapping_add(shift).to_le_bytes();
        }
    }
}

impl Page<[u8; HEADER_BYTES]> {
    pub fn empty(level: u8, value_len: usize) -> Self {
        Self([level, value_len as u8, 0, 0])
    }
}
