//! Frees an extent by copying its live records to the partition's tail.

use std::borrow::Cow;

use super::{Fate, LOOKAHEAD, Partition, Placed};
use crate::store::Error;
use crate::store::address::Address;
use crate::store::hasher::KeyHasher;
use crate::store::index::Tag;
use crate::store::liveness::Liveness;
use crate::store::record::{Entry, Record};
use crate::store::space::Space;

/// A record that was alive when its extent was read.
pub(in crate::store) struct Survivor {
    tag: Tag,
    offset: usize,
}

impl Survivor {
    pub fn all(liveness: &Liveness, bytes: &[u8], hasher: &KeyHasher) -> Vec<Self> {
        let survivor = |(offset, record): (usize, Record<'_>)| Self {
            tag: Tag::of(hasher.hash(record.entry.key)),
            offset,
        };
        liveness.records(bytes).map(survivor).collect()
    }
}

impl Partition {
    pub fn clean(&mut self, space: &mut Space, extent: usize) -> Result<(), Error> {
        let liveness = self.extents[extent].liveness();
        let contents = self.extents[extent].contents();
        let bytes = match contents.mapped(&space.route, &liveness)? {
            Some(bytes) => Cow::Borrowed(bytes),
            None => Cow::Owned(contents.read(&liveness)?),
        };
        let survivors = Survivor::all(&liveness, &bytes, &space.hasher);
        (survivors.chunks(LOOKAHEAD)).try_for_each(|run| self.relocate(space, extent, &bytes, run))
    }

    /// Moves those that are still alive, given a copy of their extent. Records whose dictionary has
    /// expired are compressed anew.
    pub fn relocate(
        &mut self,
        space: &mut Space,
        extent: usize,
        bytes: &[u8],
        survivors: &[Survivor],
    ) -> Result<(), Error> {
        self.tail.take_if(|tail| *tail == extent);
        survivors
            .iter()
            .for_each(|it| self.index.expect_search(it.tag));
        let mut room = Vec::new();
        for &Survivor { tag, offset } in survivors {
            let record = Record::read(&bytes[offset..]);
            if !self.extents[extent].is_alive(record.ordinal) {
                continue;
            }
            let old = Address { extent, offset };
            let position = self.index.position_of(tag, old, &space.route)?;
            let (old, state) = (Placed::of(old, record), self.id.state);
            let replace = |this: &mut Self, space: &mut Space, entry: Entry<'_>| {
                this.replace(space, position, tag, old, entry, Fate::Moved)
            };
            if old
                .compressed
                .is_some_and(|it| space.codecs.has_expired(state, it.dictionary))
            {
                let value = space.codecs.plain(state, record.entry, &mut room)?;
                let entry = Entry {
                    value,
                    is_compressed: false,
                    ..record.entry
                };
                self.stored_as(space, entry, true, replace)?;
            } else {
                replace(self, space, record.entry)?;
            }
        }
        Ok(())
    }
}
