//! Lists, as runs of numbered chunks. An inline list counts as chunk 0, which it becomes when it is
//! split. Only Java can tell where an element ends.

use super::root::Root;
use super::{Collections, Head, INLINE, Outcome, PAGE_BYTES};
use crate::store::partition::LOOKAHEAD;
use crate::store::{Error, PartitionId, Stamp, Store, batch};

const SEPARATOR: u8 = b',';
/// An append rewrites an inline list, or the last chunk, only if the result is no longer.
const MAX_REWRITTEN_BYTES: usize = 512;
/// A list of up to this length also stays inline while it is not half again as long as the addition.
/// A split would rewrite as much, and leave three records in place of one.
const MAX_INLINE_BYTES: usize = 16 << 10;
/// A list that has been split is not read to see whether elements this long would fit its last chunk.
const OWN_CHUNK_BYTES: usize = MAX_REWRITTEN_BYTES / 4;
/// Stands for the number of an inline list in a page.
const NO_NUMBER: u64 = u64::MAX;

/// What a page of a list should have.
#[derive(Clone, Copy, Debug)]
pub struct ListScan {
    /// If given, only the split list with this number is found, even if it has been cleared.
    pub number: Option<u64>,
    /// The first chunk.
    pub from: u64,
    /// The most chunks. A page of long ones ends sooner.
    pub limit: usize,
    /// Whether an oversize list should give no chunks.
    pub unless_oversize: bool,
}

impl Store {
    /// Adds elements to a list, which need not exist, and returns the chunk that has them. If they
    /// must be `alone`, that chunk has no others.
    #[inline]
    pub fn append(
        &self,
        id: PartitionId,
        key: &[u8],
        elements: &[u8],
        alone: bool,
    ) -> Result<(u64, Outcome), Error> {
        let mut chunk = 0;
        let outcome = self.change_collections(id, |it| {
            it.append(key, elements, alone).map(|number| chunk = number)
        })?;
        Ok((chunk, outcome))
    }

    /// Fills `page` with the list's number, the chunk to go on from and the one after its last, eight
    /// bytes each, and then a batch of the numbers and the elements of the chunks.
    pub fn scan_list(
        &self,
        id: PartitionId,
        key: &[u8],
        scan: ListScan,
        page: &mut Vec<u8>,
    ) -> Result<Outcome, Error> {
        page.clear();
        self.with_collections(id, |it| {
            let head = match scan.number {
                Some(number) => it.head_numbered(key, number)?,
                None => it.root(key, |root| inline_page(root, page))?.flatten(),
            };
            if let Some(head) = head {
                let skips = scan.unless_oversize && it.outcome.is_oversize;
                it.read_chunks(head, scan.from, if skips { 0 } else { scan.limit }, page)?;
            }
            it.outcome.found = !page.is_empty();
            Ok(())
        })
    }

    /// Replaces a chunk's elements, if the list has that chunk. Without any, the chunk goes, and the
    /// list with its last one. See [`Self::clear_collection`] for `stays_readable`.
    pub fn replace_chunk(
        &self,
        id: PartitionId,
        key: &[u8],
        chunk: u64,
        elements: &[u8],
        stays_readable: bool,
    ) -> Result<Outcome, Error> {
        let value = [&[INLINE], elements].concat();
        self.change_collections(id, |it| match it.root(key, |root| root.head())? {
            Some(None) if chunk == 0 && elements.is_empty() => it.remove_root(key),
            Some(None) if chunk == 0 => it.table.put(id, key, &value, None),
            Some(Some(head)) if it.chunk(head, chunk)?.is_some() => {
                if elements.is_empty() {
                    it.remove_part()?;
                    it.trim(key, head, stays_readable)
                } else {
                    it.put_part(&value, None).map(drop)
                }
            }
            _ => Ok(()),
        })
    }
}

/// Writes the page of an inline list, or returns the head of another.
fn inline_page(root: Root<'_>, page: &mut Vec<u8>) -> Option<Head> {
    if let Root::Inline(elements) = root {
        page.extend_from_slice([NO_NUMBER, 1, 1].map(u64::to_be_bytes).as_flattened());
        batch::push(page, &0_u64.to_be_bytes(), elements);
    }
    root.head()
}

pub(super) fn chunk_key(head: Head, chunk: u64) -> [u8; 16] {
    (u128::from(head.number) << 64 | u128::from(chunk)).to_be_bytes()
}

impl Collections<'_> {
    #[inline]
    fn append(&mut self, key: &[u8], elements: &[u8], alone: bool) -> Result<u64, Error> {
        let mut value = std::mem::take(&mut self.catalog.value);
        value.clear();
        value.push(INLINE);
        let root = self.root(key, |root| {
            if let Root::Inline(old) = root {
                value.extend_from_slice(old);
            }
            root.head()
        })?;
        let fits = |old: usize| !alone && old + 1 + elements.len() <= MAX_REWRITTEN_BYTES;
        let is_short = |old: usize| {
            !alone && 2 * old <= 3 * elements.len() && old + elements.len() < MAX_INLINE_BYTES
        };
        let head = match root {
            Some(Some(head)) => Some(head),
            Some(None) if !fits(value.len()) && !is_short(value.len()) => {
                Some(self.split_list(&value)?)
            }
            _ => None,
        };
        let chunk = if let Some(head) = head {
            value.truncate(1);
            let last = head.end_chunk.wrapping_sub(1);
            if elements.len() < OWN_CHUNK_BYTES
                && root.flatten().is_some()
                && let Some(old) = self.chunk(head, last)?.filter(|old| fits(old.len()))
            {
                value.extend_from_slice(old);
                join(&mut value, elements);
                self.put_part(&value, None)?;
                last
            } else {
                join(&mut value, elements);
                self.add_chunk(key, head, &value)?
            }
        } else {
            join(&mut value, elements);
            self.outcome.exists = true;
            self.table.put(self.roots, key, &value, None)?;
            0
        };
        if value.capacity() <= PAGE_BYTES {
            self.catalog.value = value;
        }
        Ok(chunk)
    }

    /// Makes an inline root a chunk. The caller stores the head.
    pub(super) fn split_list(&mut self, inline: &[u8]) -> Result<Head, Error> {
        let head = self.new_head();
        self.name_part(head.number, &0_u64.to_be_bytes());
        self.put_part(inline, Some(Stamp::born(self.table.epoch())))?;
        Ok(Head {
            end_chunk: 1,
            ..head
        })
    }

    fn add_chunk(&mut self, key: &[u8], head: Head, value: &[u8]) -> Result<u64, Error> {
        self.name_part(head.number, &head.end_chunk.to_be_bytes());
        self.table.expect_search(self.parts(), &self.catalog.key);
        let end_chunk = head.end_chunk + 1;
        self.put_head(key, Head { end_chunk, ..head })?;
        self.put_part(value, None)?;
        Ok(head.end_chunk)
    }

    /// A chunk's elements. Its key is left in the catalog.
    pub(super) fn chunk(&mut self, head: Head, chunk: u64) -> Result<Option<&[u8]>, Error> {
        self.name_part(head.number, &chunk.to_be_bytes());
        let found = self.table.get(self.parts(), &self.catalog.key)?;
        Ok(found.map(|found| &found.value[1..]))
    }

    /// Starts to fetch the chunks from this one on, so that their cache misses overlap.
    pub(super) fn expect_chunks(&mut self, head: Head, from: u64) -> Result<(), Error> {
        let chunks = (from..head.end_chunk).take(LOOKAHEAD);
        let keys: Vec<_> = chunks.map(|chunk| chunk_key(head, chunk)).collect();
        self.table
            .warm(self.parts(), keys.iter().map(|key| &key[..]))
    }

    fn read_chunks(
        &mut self,
        head: Head,
        from: u64,
        limit: usize,
        page: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let first = from.max(head.first_chunk);
        let fields = [head.number, first, head.end_chunk].map(u64::to_be_bytes);
        page.extend_from_slice(fields.as_flattened());
        let (mut next, mut count) = (first, 0);
        while next < head.end_chunk && count < limit && page.len() < PAGE_BYTES {
            if limit > 1 && (next - first).is_multiple_of(LOOKAHEAD as u64) {
                self.expect_chunks(head, next)?;
            }
            if let Some(elements) = self.chunk(head, next)? {
                batch::push(page, &next.to_be_bytes(), elements);
                count += 1;
            }
            next += 1;
        }
        page[8..16].copy_from_slice(&next.to_be_bytes());
        Ok(())
    }

    /// If these elements begin with those of the list, appends the rest and returns true.
    pub(super) fn extend_to(
        &mut self,
        key: &[u8],
        head: Head,
        elements: &[u8],
    ) -> Result<bool, Error> {
        if head.first_chunk == head.end_chunk || self.outcome.is_oversize {
            return Ok(false);
        }
        let mut rest = Some(elements);
        for chunk in head.first_chunk..head.end_chunk {
            let Some(old) = self.chunk(head, chunk)? else {
                continue;
            };
            rest = match rest.and_then(|rest| rest.strip_prefix(old)) {
                Some([]) => None,
                Some([SEPARATOR, rest @ ..]) => Some(rest),
                _ => return Ok(false),
            };
        }
        if let Some(rest) = rest {
            self.append(key, rest, false)?;
        }
        Ok(true)
    }

    /// Moves the head past missing chunks, or removes it if all are.
    fn trim(&mut self, key: &[u8], mut head: Head, stays_readable: bool) -> Result<(), Error> {
        while head.first_chunk < head.end_chunk && self.chunk(head, head.first_chunk)?.is_none() {
            head.first_chunk += 1;
        }
        if head.first_chunk < head.end_chunk {
            return self.put_head(key, head);
        }
        self.discard(head, stays_readable)?;
        self.remove_root(key)
    }

    /// Whether a list's first elements pass a test. One that has none is removed.
    pub(in crate::store) fn begins_with(
        &mut self,
        key: &[u8],
        test: impl Fn(&[u8]) -> bool,
    ) -> Result<bool, Error> {
        if let Some(head) = self.head_of(key)? {
            self.trim(key, head, false)?;
        }
        let root = self.root(key, |root| match root {
            Root::Inline(elements) => Err(test(elements)),
            Root::Split(head) => Ok(head),
        })?;
        Ok(match root {
            Some(Ok(head)) => self.chunk(head, head.first_chunk)?.is_some_and(test),
            Some(Err(passes)) => passes,
            None => false,
        })
    }
}

fn join(value: &mut Vec<u8>, elements: &[u8]) {
    if value.len() > 1 {
        value.push(SEPARATOR);
    }
    value.extend_from_slice(elements);
}
