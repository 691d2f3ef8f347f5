//! Frees an extent by copying its live records to the partition's tail.

use std::borrow::Cow;

use super::{Fate, LOOKAHEAD, Partition, Placed, Tail};
use crate::store::Error;
use crate::store::address::Address;
use crate::store::compression::ValueCompressor;
use crate::store::hasher::KeyHasher;
use crate::store::index::Tag;
use crate::store::liveness::Liveness;
use crate::store::record::{Entry, Record};
use crate::store::space::Space;

/// A record that was alive when its extent was read.
pub(in crate::store) struct Survivor {
    tag: Tag,
    offset: usize,
    /// Its value, if that has been compressed since.
    compressed: Option<Vec<u8>>,
}

impl Survivor {
    pub fn all(liveness: &Liveness, bytes: &[u8], hasher: &KeyHasher) -> Vec<Self> {
        let survivor = |(offset, record): (usize, Record<'_>)| Self {
            tag: Tag::of(hasher.hash(record.entry.key)),
            offset,
            compressed: None,
        };
        liveness.records(bytes).map(survivor).collect()
    }

    /// Does what its move would otherwise do under the lock. Its extent must be an uncompressed one.
    pub fn compress(&mut self, bytes: &[u8], compressor: &mut ValueCompressor) {
        let value = Record::read(&bytes[self.offset..]).entry.value;
        let mut output = Vec::with_capacity(value.len());
        self.compressed = compressor.compress(value, &mut output).then_some(output);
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
        (survivors.chunks(LOOKAHEAD))
            .try_for_each(|run| self.relocate(space, extent, &bytes, run, None))
    }

    /// Moves those that are still alive, given a copy of their extent. Values that are plain for
    /// now, or whose dictionary has expired, are compressed. That is not done again if the survivors
    /// have been through a `compressor` that is still in use.
    pub fn relocate(
        &mut self,
        space: &mut Space,
        extent: usize,
        bytes: &[u8],
        survivors: &[Survivor],
        compressor: Option<&ValueCompressor>,
    ) -> Result<(), Error> {
        self.tails.close(extent);
        let (state, is_uncompressed) = (self.id.state, self.extents[extent].is_uncompressed);
        let are_compressed = (compressor.zip(space.codecs.compressor(state)))
            .is_some_and(|(used, current)| current.is_same(used));
        survivors
            .iter()
            .for_each(|it| self.index.expect_search(it.tag));
        let mut room = Vec::new();
        for survivor in survivors {
            let Survivor { tag, offset, .. } = *survivor;
            let record = Record::read(&bytes[offset..]);
            if !self.extents[extent].is_alive(record.ordinal) {
                continue;
            }
            let old = Placed::of(Address { extent, offset }, record);
            let position = self.index.position_of(tag, old.address, &space.route)?;
            let redirect = |this: &mut Self, space: &mut Space, entry: Entry<'_>| {
                this.redirect(space, position, tag, old.address, entry, Tail::Final)
            };
            let mut entry = record.entry;
            let shrinks = if are_compressed {
                if let Some(value) = &survivor.compressed {
                    (entry.value, entry.is_compressed) = (value, true);
                }
                false
            } else if (old.compressed)
                .is_some_and(|it| space.codecs.has_expired(state, it.dictionary))
            {
                entry.value = space.codecs.plain(state, entry, &mut room)?;
                entry.is_compressed = false;
                space.codecs.admit(state, entry.key, entry.value)
            } else {
                is_uncompressed
            };
            match shrinks {
                true => self.stored_as(space, entry, true, redirect)?,
                false => redirect(self, space, entry)?,
            }
            self.kill(space, old, Fate::Moved);
        }
        Ok(())
    }
}
