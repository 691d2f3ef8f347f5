//! Looks at a table that count as no reads: mostly those that prepare a cache for what comes next.

use super::{Table, partition};
use crate::store::index::Tag;
use crate::store::partition::Partition;
use crate::store::placement::Home;
use crate::store::prefetch::Patience;
use crate::store::space::Space;
use crate::store::{Error, PartitionId};

impl Table {
    /// Whether the key has a record.
    pub fn has(&mut self, id: PartitionId, key: &[u8]) -> Result<bool, Error> {
        (self.locate(id, key)).map_or(Ok(false), |(it, space, key)| it.has(space, key))
    }

    /// Passes the key's value to `read`, if it has one.
    pub fn glance<T>(
        &mut self,
        id: PartitionId,
        key: &[u8],
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>, Error> {
        let Some((partition, space, key)) = self.locate(id, key) else {
            return Ok(None);
        };
        Ok(partition.get(space, key)?.map(|(it, _)| read(it.value)))
    }

    /// The steps of a [prefetch](crate::store::prefetch) that lead to the key's record.
    pub fn prefetch(
        &mut self,
        id: PartitionId,
        key: &[u8],
        patience: Patience,
    ) -> Result<Option<Patience>, Error> {
        match self.locate(id, key) {
            Some((partition, space, key)) => partition.prefetch(space, key, patience),
            None => Ok(Some(patience)),
        }
    }

    /// Starts the searches for several keys, so that their misses overlap.
    pub fn warm<'a>(
        &mut self,
        id: PartitionId,
        keys: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), Error> {
        if let Home::Own(place) = self.home(id)
            && let Some(partition) = partition(&mut self.states, place)
            && partition.size().entries > 0
        {
            partition.warm(&self.space, keys)?;
        }
        Ok(())
    }

    /// Starts to fetch the key's place in the index, and says which that is.
    #[inline]
    pub fn expect_search(&mut self, id: PartitionId, key: &[u8]) -> Option<(PartitionId, Tag)> {
        let Home::Own(place) = self.home(id) else {
            return None;
        };
        let tag = Tag::of(self.space.hasher.hash(key));
        partition(&mut self.states, place)?.index.expect_search(tag);
        Some((place, tag))
    }

    /// The same, and one step further for the write before, whose place in the index has come by now.
    #[inline]
    pub fn expect_write(&mut self, id: PartitionId, key: &[u8]) {
        if let Some(expected) = self.expect_search(id, key)
            && let Some((place, tag)) = self.expected_write.replace(expected)
            && let Some(earlier) = partition(&mut self.states, place)
        {
            earlier.expect_read(&self.space, tag);
        }
    }

    /// The partition in which a key belongs, and the key as it has that.
    fn locate<'a>(
        &'a mut self,
        id: PartitionId,
        key: &'a [u8],
    ) -> Option<(&'a Partition, &'a mut Space, &'a [u8])> {
        let (place, key) = match self.home(id) {
            Home::Own(place) => (place, key),
            Home::Host(place) => {
                self.mark_key(id, key);
                (place, &self.guest_key[..])
            }
        };
        Some((partition(&mut self.states, place)?, &mut self.space, key))
    }
}
