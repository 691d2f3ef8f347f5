//! How a partition finds the record of a key.

use spillway_memory::ReadRoute;

use super::Partition;
use crate::store::Error;
use crate::store::address::Address;
use crate::store::index::{Position, Probe, Tag};
use crate::store::prefetch::Patience;
use crate::store::record::Record;
use crate::store::space::Space;

impl Partition {
    /// A record that has to be read with `pread` is left in `scratch`.
    #[inline(always)]
    pub(super) fn find<'a>(
        &'a self,
        tag: Tag,
        key: &[u8],
        route: &ReadRoute,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<(Position, Address, Record<'a>)>, Error> {
        let probe = self.index.find(tag, |address| {
            match self.extents[address.extent].record(address.offset, route) {
                Some(record) => (record.entry.key == key).then_some(Some((address, record))),
                None => Some(None),
            }
        });
        match probe {
            Probe::Found(position, Some((address, record))) => {
                Ok(Some((position, address, record)))
            }
            Probe::Absent => Ok(None),
            Probe::Found(_, None) | Probe::InFile => self.search_files(tag, key, route, scratch),
        }
    }

    #[cold]
    #[inline(never)]
    fn search_files<'a>(
        &'a self,
        tag: Tag,
        key: &[u8],
        route: &ReadRoute,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<(Position, Address, Record<'a>)>, Error> {
        let mut in_place = None;
        let found = self.index.search(tag, route, |address| {
            let extent = &self.extents[address.extent];
            in_place = extent.record(address.offset, route);
            if in_place.is_none() {
                extent.fetch(address.offset, scratch)?;
            }
            Ok(in_place.unwrap_or_else(|| Record::read(scratch)).entry.key == key)
        })?;
        Ok(found.map(|(position, address)| {
            let record = in_place.unwrap_or_else(|| Record::read(scratch));
            (position, address, record)
        }))
    }

    /// The steps of a prefetch that lead to the key's record.
    pub fn prefetch(
        &self,
        space: &Space,
        key: &[u8],
        patience: Patience,
    ) -> Result<Option<Patience>, Error> {
        let (tag, route) = (Tag::of(space.hasher.hash(key)), &space.route);
        self.index.prefetch(tag, patience, route, |at, patience| {
            self.extents[at.extent].prefetch(at.offset, patience, route)
        })
    }

    /// Fetches what a search for each key would read first, in the index and then in the extents.
    pub fn warm<'a>(
        &self,
        space: &Space,
        mut keys: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        if space.route.meets_disk() {
            return keys
                .try_for_each(|key| self.prefetch(space, key, Patience::default()).map(drop));
        }
        let tags: Vec<_> = keys.map(|key| Tag::of(space.hasher.hash(key))).collect();
        tags.iter().for_each(|&tag| self.index.expect_search(tag));
        (tags.iter()).for_each(|&tag| self.expect_read(space, tag));
        Ok(())
    }

    /// Starts to fetch the record that a search would compare first.
    #[inline]
    pub fn expect_read(&self, space: &Space, tag: Tag) {
        if let Probe::Found(_, address) = self.index.find(tag, Some) {
            self.extents[address.extent].expect_read(address.offset, &space.route);
        }
    }
}
