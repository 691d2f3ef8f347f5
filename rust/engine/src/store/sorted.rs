//! Keys in byte order, each with a value of one fixed length: a B+ tree whose pages are records.
//!
//! So pages move to files, are cleaned and are frozen as any record is. A tree has a partition to
//! itself. Pages are not merged, but freed when they are empty, so a scan has nothing to skip.

use super::page::Page;
use super::table::Table;
use super::{Error, PartitionId};

const ROOT: u64 = 0;

type OwnedPage = Page<Vec<u8>>;

/// What a state whose partitions are sorted sets keeps beside their pages.
#[derive(Clone, Copy, Default)]
pub(super) struct SetCounts {
    pub members: u64,
    pub key_bytes: u64,
    last_page: u64,
}

/// An error from any method may leave the tree half-changed.
pub(super) struct SortedSet<'a> {
    table: &'a mut Table,
    pages: PartitionId,
    /// The inner pages above the current one, each with the position that was followed.
    path: Vec<(u64, usize)>,
}

impl<'a> SortedSet<'a> {
    pub fn new(table: &'a mut Table, pages: PartitionId) -> Self {
        Self {
            table,
            pages,
            path: Vec::with_capacity(8),
        }
    }

    /// False if the set has the key already, whose value then stays.
    pub fn insert(mut self, key: &[u8], value: &[u8]) -> Result<bool, Error> {
        let grown = self.at_leaf(ROOT, key, |leaf| {
            let position = leaf.search(key).err()?;
            Some((position, leaf.inserting(position, key, value)))
        })?;
        let first = || {
            (
                ROOT,
                Some((0, Page::empty(0, value.len()).inserting(0, key, value))),
            )
        };
        let (mut number, Some((mut position, mut page))) = grown.unwrap_or_else(first) else {
            return Ok(false);
        };
        self.counts().members += 1;
        self.counts().key_bytes += key.len() as u64;
        while let Some([lower, upper]) = page.split_if_full(position) {
            let upper_number = self.write_new(&upper)?.to_le_bytes();
            let parent;
            (number, position, parent) = match self.path.pop() {
                Some((parent, followed)) => {
                    self.write(number, &lower)?;
                    (parent, followed + 1, self.read(parent)?)
                }
                None => {
                    let lower_number = self.write_new(&lower)?.to_le_bytes();
                    let root = Page::empty(lower.level() + 1, lower_number.len());
                    (ROOT, 1, root.inserting(0, &[], &lower_number))
                }
            };
            page = parent.inserting(position, upper.entry(0).0, &upper_number);
        }
        self.write(number, &page)?;
        Ok(true)
    }

    /// Returns what `read` makes of the key's value, or nothing if the set lacks the key.
    pub fn remove<T>(
        mut self,
        key: &[u8],
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>, Error> {
        let shrunk = self.at_leaf(ROOT, key, |leaf| {
            let position = leaf.search(key).ok()?;
            Some((read(leaf.entry(position).1), leaf.removing(position)))
        })?;
        let Some((number, Some((value, page)))) = shrunk else {
            return Ok(None);
        };
        self.counts().members -= 1;
        self.counts().key_bytes -= key.len() as u64;
        self.write_shrunk(number, page)?;
        Ok(Some(value))
    }

    /// Removes the first leaf and returns it.
    pub fn take_first(mut self) -> Result<Option<OwnedPage>, Error> {
        let Some((number, leaf)) = self.at_leaf(ROOT, &[], |leaf| Page(leaf.0.to_vec()))? else {
            return Ok(None);
        };
        self.counts().members -= leaf.count() as u64;
        self.counts().key_bytes -= leaf.entries().map(|(key, _)| key.len() as u64).sum::<u64>();
        self.write_shrunk(number, Page(Page::empty(0, 0).0.to_vec()))?;
        Ok(Some(leaf))
    }

    /// Passes `visit` the keys from `from` on, in order, for as long as it returns true.
    pub fn scan(mut self, from: &[u8], mut visit: impl FnMut(&[u8]) -> bool) -> Result<(), Error> {
        let mut subtree = Some(ROOT);
        while let Some(top) = subtree {
            let wants_more = self.at_leaf(top, from, |leaf| {
                let (Ok(first) | Err(first)) = leaf.search(from);
                (first..leaf.count()).all(|position| visit(leaf.entry(position).0))
            })?;
            subtree = match wants_more {
                Some((_, true)) => self.next_subtree()?,
                _ => None,
            };
        }
        Ok(())
    }

    /// Goes down from `top` to the leaf in which `key` belongs. An empty set has none.
    fn at_leaf<T>(
        &mut self,
        top: u64,
        key: &[u8],
        work: impl FnOnce(Page<&[u8]>) -> T,
    ) -> Result<Option<(u64, T)>, Error> {
        let mut number = top;
        while let Some(found) = self.table.get(self.pages, &number.to_le_bytes())? {
            let page = Page(found.value);
            page.warm();
            if page.level() == 0 {
                return Ok(Some((number, work(page))));
            }
            let position = page.position_for(key);
            self.path.push((number, position));
            number = page.child(position);
        }
        assert_eq!(number, ROOT, "every child has a page");
        Ok(None)
    }

    fn next_subtree(&mut self) -> Result<Option<u64>, Error> {
        while let Some((number, followed)) = self.path.pop() {
            let parent = self.read(number)?;
            if followed + 1 < parent.count() {
                self.path.push((number, followed + 1));
                return Ok(Some(parent.child(followed + 1)));
            }
        }
        Ok(None)
    }

    /// Stores a page that has lost entries. Empty pages go, and so does a root with one child.
    fn write_shrunk(&mut self, mut number: u64, mut page: OwnedPage) -> Result<(), Error> {
        while page.count() == 0 {
            self.delete(number)?;
            let Some((parent, followed)) = self.path.pop() else {
                return Ok(());
            };
            (number, page) = (parent, self.read(parent)?.removing(followed));
        }
        while number == ROOT && page.level() > 0 && page.count() == 1 {
            let child = page.child(0);
            page = self.read(child)?;
            self.delete(child)?;
        }
        self.write(number, &page)
    }

    fn read(&mut self, number: u64) -> Result<OwnedPage, Error> {
        let found = self.table.get(self.pages, &number.to_le_bytes())?;
        Ok(Page(found.expect("every child has a page").value.to_vec()))
    }

    fn write(&mut self, number: u64, page: &OwnedPage) -> Result<(), Error> {
        self.table
            .put(self.pages, &number.to_le_bytes(), &page.0, None)
    }

    fn write_new(&mut self, page: &OwnedPage) -> Result<u64, Error> {
        self.counts().last_page += 1;
        let number = self.counts().last_page;
        self.write(number, page).map(|()| number)
    }

    fn delete(&mut self, number: u64) -> Result<(), Error> {
        self.table.take(self.pages, &number.to_le_bytes()).map(drop)
    }

    fn counts(&mut self) -> &mut SetCounts {
        self.table.set_counts(self.pages.state)
    }
}
