//! A set of keys in byte order, for a timer queue: a B+ tree whose pages are records.
//!
//! So pages move to files, are cleaned and are frozen as any record is. A set is a state of its
//! own, with one partition for all key groups; each member carries its key group as its value.
//! Pages are not merged, but freed when they are empty, which timers' pages soon are.

use super::page::{self, Page};
use super::table::Table;
use super::{Error, PartitionId, batch};

const ROOT: u64 = 0;

/// What a state that is a sorted set keeps beside its pages.
#[derive(Clone, Copy, Default)]
pub(super) struct SetCounts {
    pub members: u64,
    last_page: u64,
}

/// The partition that has the pages of a sorted set.
pub(super) fn pages_of(state: u16) -> PartitionId {
    PartitionId { state, group: 0 }
}

/// The members in a batch of pages, each with its key group.
pub(super) fn members(pages: &[u8]) -> impl Iterator<Item = (&[u8], u16)> {
    let leaves = batch::records(pages)
        .map(|(_, stored)| page::parse(stored))
        .filter(|(level, _)| *level == 0);
    let entries = leaves.flat_map(|(_, entries)| batch::records(entries));
    entries.map(|(key, group)| {
        (
            key,
            u16::from_le_bytes(group.try_into().expect("a key group")),
        )
    })
}

/// An error from any method may leave the tree half-changed.
pub(super) struct SortedSet<'a> {
    table: &'a mut Table,
    state: u16,
    /// The inner pages above the current one, each with the offset of the entry that was followed.
    path: Vec<(u64, usize)>,
}

impl<'a> SortedSet<'a> {
    pub fn new(table: &'a mut Table, state: u16) -> Self {
        Self {
            table,
            state,
            path: Vec::with_capacity(8),
        }
    }

    /// False if the set has the key already.
    pub fn insert(mut self, key: &[u8], group: u16) -> Result<bool, Error> {
        let (mut number, mut page) = self.descend(key);
        let Err(mut offset) = page.search(key) else {
            return Ok(false);
        };
        page.insert(offset, key, &group.to_le_bytes());
        self.counts().members += 1;
        while let Some(upper) = page.split_if_full(offset) {
            let upper_number = self.write_new(&upper)?;
            (number, offset, page) = match self.path.pop() {
                Some((parent_number, followed)) => {
                    self.write(number, &page)?;
                    let parent = self.read(parent_number);
                    (parent_number, parent.after(followed), parent)
                }
                None => {
                    let mut root = Page {
                        level: page.level + 1,
                        entries: Vec::new(),
                    };
                    root.insert(0, &[], &self.write_new(&page)?.to_le_bytes());
                    (ROOT, root.entries.len(), root)
                }
            };
            page.insert(offset, upper.first_key(), &upper_number.to_le_bytes());
        }
        self.write(number, &page)?;
        Ok(true)
    }

    /// False if the set lacks the key.
    pub fn remove(mut self, key: &[u8]) -> Result<bool, Error> {
        let (number, mut page) = self.descend(key);
        let Ok(offset) = page.search(key) else {
            return Ok(false);
        };
        page.remove(offset);
        self.counts().members -= 1;
        self.write_shrunk(number, page)?;
        Ok(true)
    }

    /// Removes the first page of members and returns them as a batch, empty if there are none.
    pub fn take_first(mut self) -> Result<Vec<u8>, Error> {
        let (number, page) = self.descend(&[]);
        self.counts().members -= batch::records(&page.entries).count() as u64;
        self.write_shrunk(number, Page::default())?;
        Ok(page.entries)
    }

    /// The leaf in which `key` belongs. An empty set has an empty root.
    fn descend(&mut self, key: &[u8]) -> (u64, Page) {
        let mut number = ROOT;
        while let Some(found) = self.table.get(pages_of(self.state), &number.to_le_bytes()) {
            let (level, entries) = page::parse(found.value);
            if level == 0 {
                return (number, Page::read(found.value));
            }
            let (child, offset) = page::child_for(entries, key);
            self.path.push((number, offset));
            number = child;
        }
        assert_eq!(number, ROOT, "every child has a page");
        (ROOT, Page::default())
    }

    /// Stores a page that has lost entries. Empty pages go, and so does a root with one child.
    fn write_shrunk(&mut self, mut number: u64, mut page: Page) -> Result<(), Error> {
        while page.entries.is_empty() {
            self.delete(number)?;
            let Some((parent, followed)) = self.path.pop() else {
                return Ok(());
            };
            (number, page) = (parent, self.read(parent));
            page.remove(followed);
        }
        while number == ROOT && page.level > 0 && page.after(0) == page.entries.len() {
            let (child, _) = page::child_for(&page.entries, &[]);
            page = self.read(child);
            self.delete(child)?;
        }
        self.write(number, &page)
    }

    fn read(&mut self, number: u64) -> Page {
        let found = self.table.get(pages_of(self.state), &number.to_le_bytes());
        Page::read(found.expect("every child has a page").value)
    }

    fn write(&mut self, number: u64, page: &Page) -> Result<(), Error> {
        self.table
            .put(
                pages_of(self.state),
                &number.to_le_bytes(),
                &page.to_stored(),
            )
            .map(drop)
    }

    fn write_new(&mut self, page: &Page) -> Result<u64, Error> {
        self.counts().last_page += 1;
        let number = self.counts().last_page;
        self.write(number, page).map(|()| number)
    }

    fn delete(&mut self, number: u64) -> Result<(), Error> {
        self.table
            .remove(pages_of(self.state), &number.to_le_bytes())
            .map(drop)
    }

    fn counts(&mut self) -> &mut SetCounts {
        self.table.set_counts(self.state)
    }
}
