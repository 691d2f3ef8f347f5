//! How a partition finds the record of a key.

use super::Partition;
use crate::store::Error;
use crate::store::address::Address;
use crate::store::index::{Position, Probe, Tag};
use crate::store::record::Record;
use crate::store::space::Space;

impl Partition {
    /// A record that has to be read with `pread` is left in `scratch`.
    #[inline(always)]
    pub(super) fn find<'a>(
        &'a self,
        tag: Tag,
        key: &[u8],
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<(Position, Address, Record<'a>)>, Error> {
        let probe = self.index.find(tag, |address| {
            match self.extents[address.extent].record(address.offset) {
                Some(record) => (record.entry.key == key).then_some(Some((address, record))),
                None => Some(None),
            }
        });
        match probe {
            Probe::Found(position, Some((address, record))) => {
                Ok(Some((position, address, record)))
            }
            Probe::Absent => Ok(None),
            Probe::Found(_, None) | Probe::InFile => {
                let Some((position, address)) = self.search_files(tag, key, scratch)? else {
                    return Ok(None);
                };
                Ok(Some((position, address, self.found(address, scratch))))
            }
        }
    }

    /// The record at an address that has just been fetched.
    #[inline(always)]
    fn found<'a>(&'a self, address: Address, scratch: &'a [u8]) -> Record<'a> {
        Record::read(
            self.extents[address.extent]
                .bytes_from(address.offset)
                .unwrap_or(scratch),
        )
    }

    #[cold]
    #[inline(never)]
    fn search_files(
        &self,
        tag: Tag,
        key: &[u8],
        scratch: &mut Vec<u8>,
    ) -> Result<Option<(Position, Address)>, Error> {
        self.index.search(tag, |address| {
            self.extents[address.extent].fetch(address.offset, scratch)?;
            Ok(self.found(address, scratch).entry.key == key)
        })
    }

    /// Fetches what a search for each key would read first, in the index and then in the extents.
    pub fn warm<'a>(&self, space: &Space, keys: impl Iterator<Item = &'a [u8]>) {
        let tags: Vec<_> = keys.map(|key| Tag::of(space.hasher.hash(key))).collect();
        tags.iter().for_each(|&tag| self.index.expect_search(tag));
        for tag in tags {
            if let Probe::Found(_, address) = self.index.find(tag, Some) {
                self.extents[address.extent].expect_read(address.offset);
            }
        }
    }

    /// Starts to fetch the key's place in the index.
    #[inline]
    pub fn expect_search(&self, space: &Space, key: &[u8]) {
        self.index.expect_search(Tag::of(space.hasher.hash(key)));
    }
}
