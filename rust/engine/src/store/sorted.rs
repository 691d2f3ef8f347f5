//! Keys in byte order: a B+ tree whose pages are records.
//!
//! So pages move to files, are cleaned and are frozen as any record is. A tree has a partition to
//! itself. Pages are not merged, but freed when they are empty, so a scan has nothing to skip.

use super::page::Page;
use super::prefetch::Patience;
use super::table::Table;
use super::{Error, PartitionId};

const ROOT: u64 = 0;

type OwnedPage = Page<Vec<u8>>;

/// An error from any method may leave the tree half-changed.
pub(super) struct SortedSet<'a> {
    table: &'a mut Table,
    pages: PartitionId,
    /// The inner pages above the current one, each with the position that was followed.
    path: Vec<(u64, usize)>,
}

impl<'a> SortedSet<'a> {
    pub fn new(table: &'a mut Table, pages: PartitionId) -> Self {
        table.last_page_number(pages.state);
        Self {
            table,
            pages,
            path: Vec::with_capacity(8),
        }
    }

    /// False if the set has the key already.
    pub fn insert(mut self, key: &[u8]) -> Result<bool, Error> {
        let grown = self.at_leaf(ROOT, key, |leaf| {
            let position = leaf.search(key).err()?;
            Some((position, leaf.inserting(position, key, &[])))
        })?;
        let first = || (ROOT, Some((0, Page::empty(0, 0).inserting(0, key, &[]))));
        let (mut number, Some((mut position, mut page))) = grown.unwrap_or_else(first) else {
            return Ok(false);
        };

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
            page = parent.inserting(position, separator(&lower, &upper), &upper_number);
        }
        self.write(number, &page)?;
        Ok(true)
    }

    pub fn remove(mut self, key: &[u8]) -> Result<(), Error> {
        let shrunk = self.at_leaf(ROOT, key, |leaf| {
            Some(leaf.removing(leaf.search(key).ok()?))
        })?;
        match shrunk {
            Some((number, Some(page))) => self.write_shrunk(number, page),
            _ => Ok(()),
        }
    }

    /// Passes `visit` the keys from `from` on, in order, for as long as it returns true.
    pub fn scan(mut self, from: &[u8], mut visit: impl FnMut(&[u8]) -> bool) -> Result<(), Error> {
        let mut subtree = Some(ROOT);
        while let Some(top) = subtree {
            let wants_more = self.at_leaf(top, from, |leaf| visit_leaf(leaf, from, &mut visit))?;
            subtree = match wants_more {
                Some((_, true)) => self.next_subtree()?,
                _ => None,
            };
        }
        Ok(())
    }

    /// The steps of a prefetch that lead to the leaf in which a scan begins. If they get there, it
    /// scans that leaf.
    pub fn prefetch(
        self,
        from: &[u8],
        mut patience: Patience,
        mut visit: impl FnMut(&[u8]) -> bool,
    ) -> Result<Option<Patience>, Error> {
        let mut next = Some(ROOT);
        while let Some(number) = next.map(u64::to_le_bytes) {
            match self.table.prefetch(self.pages, &number, patience)? {
                Some(left) => patience = left,
                None => return Ok(None),
            }
            let child = self.table.glance(self.pages, &number, |bytes| {
                let page = Page(bytes);
                if page.level() > 0 {
                    return Some(page.child(page.position_for(from)));
                }
                visit_leaf(page, from, &mut visit);
                None
            })?;
            next = child.flatten();
        }
        Ok(Some(patience))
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
            .put_plain(self.pages, &number.to_le_bytes(), &page.0, None)
    }

    fn write_new(&mut self, page: &OwnedPage) -> Result<u64, Error> {
        let last_number = self.table.last_page_number(self.pages.state);
        *last_number += 1;
        let number = *last_number;
        self.write(number, page).map(|()| number)
    }

    fn delete(&mut self, number: u64) -> Result<(), Error> {
        self.table.take(self.pages, &number.to_le_bytes()).map(drop)
    }
}

/// Passes `visit` a leaf's keys from `from` on. False once that wants no more.
fn visit_leaf(leaf: Page<&[u8]>, from: &[u8], visit: &mut impl FnMut(&[u8]) -> bool) -> bool {
    let (Ok(first) | Err(first)) = leaf.search(from);
    (first..leaf.count()).all(|position| visit(leaf.entry(position).0))
}

/// The key under which a parent has the upper part of a page. Between leaves the shortest will do,
/// which keeps a tree of long keys low.
fn separator<'a>(lower: &OwnedPage, upper: &'a OwnedPage) -> &'a [u8] {
    let (below, first) = (lower.entry(lower.count() - 1).0, upper.entry(0).0);
    let shared = below.iter().zip(first).take_while(|(a, b)| a == b).count();
    match upper.level() {
        0 => &first[..=shared],
        _ => first,
    }
}
