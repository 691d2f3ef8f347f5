//! Maps. Keys are compared by their bytes. A snapshot may have brought an inline map that has a key
//! twice, and the later one then counts.

use super::root::Root;
use super::{Collections, Head, INLINE, NUMBER_BYTES, Outcome, PAGE_BYTES};
use crate::store::partition::LOOKAHEAD;
use crate::store::{Error, PartitionId, Store, batch};

/// A change rewrites an inline map only if that is at most this many times as long as the entry that
/// changes, or short anyway.
const MAX_WRITE_AMPLIFICATION: usize = 8;
/// The same for a new key, which costs a split map a page of its directory, and is mostly followed by
/// iterations.
const MAX_INSERT_AMPLIFICATION: usize = 48;
const SHORT_BYTES: usize = 1 << 10;
/// A longer inline map is split before it is searched.
const MAX_SEARCHED_BYTES: usize = 16 << 10;
/// A page leaves out the elements that would take it past the first, and ends at the second.
const MAX_PAGE_ELEMENT_BYTES: usize = 256 << 10;
const MAX_PAGE_BYTES: usize = 1 << 20;
/// Stands for the number of an inline map in a page.
const NO_NUMBER: u64 = u64::MAX;

/// What a page of a map should have.
#[derive(Clone, Copy, Debug)]
pub struct MapScan<'a> {
    /// If given, only the split map with this number is found, even if it has been cleared.
    pub number: Option<u64>,
    /// The key before the first.
    pub after: Option<&'a [u8]>,
    /// The most keys of a split map. An inline one comes to its end, since it has no number by which
    /// to go on once it is cleared.
    pub limit: usize,
    /// If not, the elements are empty.
    pub with_elements: bool,
}

impl Store {
    /// Passes the element under a map's key to `read`, if there is one.
    #[inline]
    pub fn map_get(
        &self,
        id: PartitionId,
        key: &[u8],
        map_key: &[u8],
        mut read: impl FnMut(&[u8]),
    ) -> Result<Outcome, Error> {
        self.with_collections(id, |it| {
            let mut found = false;
            let head = it.search(key, |entries| {
                let matches = batch::records(entries).filter(|(other, _)| *other == map_key);
                found = matches.last().map(|(_, element)| read(element)).is_some();
            })?;
            if let Some(head) = head {
                it.name_part(head.number, map_key);
                let part = it.table.get(it.parts(), &it.catalog.key)?;
                found = part.map(|part| read(part.value)).is_some();
            }
            it.outcome.found = found;
            Ok(())
        })
    }

    /// Puts a [`batch`] of keys and elements in a map, which need not exist.
    #[inline]
    pub fn map_put(&self, id: PartitionId, key: &[u8], entries: &[u8]) -> Result<Outcome, Error> {
        self.change_collections(id, |it| it.put_entries(key, entries))
    }

    /// Removes a key from a map, and the map with its last key.
    pub fn map_remove(
        &self,
        id: PartitionId,
        key: &[u8],
        map_key: &[u8],
    ) -> Result<Outcome, Error> {
        self.change_collections(id, |it| {
            let (mut rest, mut found) = (vec![INLINE], false);
            let head = it.search(key, |entries| {
                push_unless(&mut rest, entries, |other| other == map_key);
                found = rest.len() <= entries.len();
            })?;
            match head {
                Some(head) => {
                    it.name_part(head.number, map_key);
                    found = it.remove_element()?;
                    it.remove_if_empty(key, head)?;
                }
                None if found && rest == [INLINE] => it.remove_root(key)?,
                None if found => it.table.put(id, key, &rest, None)?,
                None => {}
            }
            it.outcome.found = found;
            Ok(())
        })
    }

    /// Fills `page` with the map's number, in eight bytes, and then a batch of keys in their order,
    /// with their elements. An element that has been left out is empty.
    pub fn scan_map(
        &self,
        id: PartitionId,
        key: &[u8],
        scan: MapScan<'_>,
        page: &mut Vec<u8>,
    ) -> Result<Outcome, Error> {
        page.clear();
        self.with_collections(id, |it| {
            let head = match scan.number {
                Some(number) => it.head_numbered(key, number)?,
                None => it.search(key, |entries| inline_page(entries, scan, page))?,
            };
            if let Some(head) = head {
                it.scan_parts(head, scan, page)?;
            }
            it.outcome.found = !page.is_empty();
            Ok(())
        })
    }

    /// The entries of an inline map, however long, as a batch in `page`. A split one is not found.
    pub fn read_inline_map(
        &self,
        id: PartitionId,
        key: &[u8],
        page: &mut Vec<u8>,
    ) -> Result<Outcome, Error> {
        page.clear();
        self.with_collections(id, |it| {
            it.root(key, |root| {
                if let Root::Inline(entries) = root {
                    page.extend_from_slice(entries);
                }
            })?;
            it.outcome.found = !page.is_empty();
            Ok(())
        })
    }
}

fn inline_page(entries: &[u8], scan: MapScan<'_>, page: &mut Vec<u8>) {
    let is_later = |(key, _): &(&[u8], &[u8])| scan.after.is_none_or(|after| *key > after);
    let mut sorted: Vec<_> = batch::records(entries).filter(is_later).collect();
    sorted.reverse();
    sorted.sort_by_key(|(key, _)| *key);
    sorted.dedup_by_key(|(key, _)| *key);
    page.extend_from_slice(&NO_NUMBER.to_be_bytes());
    for (key, element) in sorted {
        batch::push(page, key, if scan.with_elements { element } else { &[] });
    }
}

fn push_unless(target: &mut Vec<u8>, entries: &[u8], goes: impl Fn(&[u8]) -> bool) {
    for (key, element) in batch::records(entries).filter(|(key, _)| !goes(key)) {
        batch::push(target, key, element);
    }
}

impl Collections<'_> {
    /// Passes the entries of a short inline map to `read`, or returns the head of any other.
    #[inline]
    pub(super) fn search(
        &mut self,
        key: &[u8],
        read: impl FnOnce(&[u8]),
    ) -> Result<Option<Head>, Error> {
        let mut long = Vec::new();
        let head = self.root(key, |root| {
            match root {
                Root::Inline(entries) if entries.len() <= MAX_SEARCHED_BYTES => read(entries),
                Root::Inline(entries) => long = entries.to_vec(),
                Root::Split(_) => {}
            }
            root.head()
        })?;
        let head = match long.is_empty() {
            true => head.flatten(),
            false => Some(self.split_map(key, &long)?),
        };
        Ok(head.inspect(|&head| self.note_uses(head, 1)))
    }

    #[inline]
    fn put_entries(&mut self, key: &[u8], entries: &[u8]) -> Result<(), Error> {
        let mut value = std::mem::take(&mut self.catalog.value);
        value.clear();
        value.push(INLINE);
        let is_put = |old: &[u8]| batch::records(entries).any(|(new, _)| new == old);
        let mut amplification = MAX_INSERT_AMPLIFICATION;
        let head = self.search(key, |old| {
            match batch::records(entries).nth(1).is_some() {
                true => value.extend_from_slice(old),
                false => push_unless(&mut value, old, is_put),
            }
            if value.len() <= old.len() {
                amplification = MAX_WRITE_AMPLIFICATION;
            }
        })?;
        if let Some(head) = head {
            self.put_elements(head, entries)?;
        } else {
            value.extend_from_slice(entries);
            let max_bytes = amplification * entries.len();
            if value.len() > max_bytes.clamp(SHORT_BYTES, MAX_SEARCHED_BYTES) {
                self.split_map(key, &value[1..])?;
            } else {
                self.outcome.exists = true;
                self.table.put(self.roots, key, &value, None)?;
            }
        }
        if value.capacity() <= PAGE_BYTES {
            self.catalog.value = value;
        }
        Ok(())
    }

    pub(super) fn split_map(&mut self, key: &[u8], entries: &[u8]) -> Result<Head, Error> {
        let head = self.new_head();
        self.put_head(key, head)?;
        self.put_elements(head, entries).map(|()| head)
    }

    #[inline]
    fn put_elements(&mut self, head: Head, entries: &[u8]) -> Result<(), Error> {
        let mut ahead = batch::records(entries).skip(1);
        for (map_key, element) in batch::records(entries) {
            if let Some((next, _)) = ahead.next() {
                self.name_part(head.number, next);
                self.table.expect_search(self.parts(), &self.catalog.key);
            }
            self.name_part(head.number, map_key);
            self.put_element(element)?;
            self.tidy()?;
        }
        Ok(())
    }

    /// Stores an element under the key that is in the catalog.
    #[inline]
    fn put_element(&mut self, element: &[u8]) -> Result<(), Error> {
        if self.put_part(element, None)? {
            self.count_element();
            self.list_part()?;
        }
        Ok(())
    }

    /// Removes the element whose key is in the catalog. True if it was there.
    pub(super) fn remove_element(&mut self) -> Result<bool, Error> {
        let was_there = self.remove_part()?;
        if was_there {
            self.uncount_element();
            self.unlist_part()?;
            self.unhash_part()?;
        }
        Ok(was_there)
    }

    /// As [`Self::remove_element`], for a part's key from elsewhere.
    pub(in crate::store) fn remove_element_at(&mut self, part_key: &[u8]) -> Result<(), Error> {
        part_key.clone_into(&mut self.catalog.key);
        self.remove_element().map(drop)
    }

    /// Stores an element under a part's key from elsewhere.
    pub(in crate::store) fn put_element_at(
        &mut self,
        part_key: &[u8],
        element: &[u8],
    ) -> Result<(), Error> {
        part_key.clone_into(&mut self.catalog.key);
        self.put_element(element)
    }

    /// Removes a split map that has no elements, and tells whether it did.
    pub(in crate::store) fn remove_if_empty(
        &mut self,
        key: &[u8],
        head: Head,
    ) -> Result<bool, Error> {
        let is_empty = self.part_keys(head, None, 1)?.is_empty();
        if is_empty {
            self.discard(head, false)?;
            self.remove_root(key)?;
        }
        Ok(is_empty)
    }

    fn scan_parts(
        &mut self,
        head: Head,
        scan: MapScan<'_>,
        page: &mut Vec<u8>,
    ) -> Result<(), Error> {
        page.extend_from_slice(&head.number.to_be_bytes());
        let listed = self.part_keys(head, scan.after, scan.limit.saturating_add(1))?;
        let mut keys: Vec<_> = batch::records(&listed).map(|(key, _)| key).collect();
        self.outcome.has_more = keys.len() > scan.limit || listed.len() >= MAX_PAGE_BYTES;
        keys.truncate(scan.limit);
        self.note_uses(head, keys.len());
        let parts = self.parts();
        for run in keys.chunks(LOOKAHEAD) {
            let has_room = |page: &[u8]| scan.with_elements && page.len() < MAX_PAGE_ELEMENT_BYTES;
            if has_room(page) {
                self.table.warm(parts, run.iter().copied())?;
            }
            for part_key in run {
                let part = match has_room(page) {
                    true => self.table.get(parts, part_key)?,
                    false => None,
                };
                let element = part.map_or(&[][..], |part| part.value);
                batch::push(page, &part_key[NUMBER_BYTES..], element);
            }
        }
        Ok(())
    }

    /// A batch of up to `limit` keys of the map's parts, in order.
    pub(super) fn part_keys(
        &mut self,
        head: Head,
        after: Option<&[u8]>,
        limit: usize,
    ) -> Result<Vec<u8>, Error> {
        self.name_part(head.number, after.unwrap_or_default());
        // The least key after another is that one with a zero byte more.
        self.catalog.key.extend(after.map(|_| 0));
        let from = self.catalog.key.clone();
        let (mut keys, mut count) = (Vec::new(), 0);
        self.scan_directory(&from, NUMBER_BYTES, |key| {
            batch::push(&mut keys, key, &[]);
            count += 1;
            count < limit && keys.len() < MAX_PAGE_BYTES
        })?;
        Ok(keys)
    }
}
