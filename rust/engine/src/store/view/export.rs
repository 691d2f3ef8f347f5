//! A view's records as a checkpoint has them: with [tagged](crate::store::compression) values, and
//! without the hot entries that were only read.

use super::digests::Turn;
use super::{Digests, View};
use crate::store::compression::{Compression, Encoder, PLAIN, may_shrink};
use crate::store::{Epoch, Error, PartitionId, batch};

impl View {
    /// Says that the view is that of an incremental checkpoint at a barrier. It comes before any
    /// read, and after [`Self::narrow`].
    pub fn use_digests(&mut self, digests: &Digests, barrier: Epoch) {
        self.digests = digests.lend(&self.store, self.selection.since, barrier);
    }

    /// As [`Self::next_batch`], with tagged values.
    pub fn next_tagged(&mut self, id: PartitionId) -> Result<Option<Vec<u8>>, Error> {
        if let Some((records, may_be_unchanged)) = self.reading(|view| view.next_objects(id))? {
            return Ok(Some(self.tag(id, &records, may_be_unchanged)));
        }
        let Some(records) = self.reading(|view| view.next_records(id))? else {
            return Ok(None);
        };
        self.forget_digests(id, &records);
        let is_candidate =
            |(key, value): (_, &[u8])| value[0] == PLAIN && may_shrink(key, &value[1..]);
        if self.compression == Compression::Off || !batch::records(&records).any(is_candidate) {
            return Ok(Some(records));
        }
        let (mut tagged, mut room) = (Vec::with_capacity(records.len()), Vec::new());
        for (key, value) in batch::records(&records) {
            match value {
                [PLAIN, plain @ ..] => self.push(id.state, key, plain, &mut tagged, &mut room),
                _ => batch::push(&mut tagged, key, value),
            }
        }
        Ok(Some(tagged))
    }

    /// Tags a batch of the reader's own records. If they `may_be_unchanged`, those are left out
    /// that the checkpoint before has too.
    pub fn tag(&mut self, id: PartitionId, records: &[u8], may_be_unchanged: bool) -> Vec<u8> {
        if !may_be_unchanged {
            self.forget_digests(id, records);
        }
        let (mut tagged, mut room) = (Vec::with_capacity(records.len()), Vec::new());
        for (key, value) in batch::records(records) {
            let is_unchanged = may_be_unchanged
                && self.with_digests(|digests| digests.is_unchanged(id, key, value));
            if !is_unchanged || self.selection.rewrites(id.group, key) {
                self.push(id.state, key, value, &mut tagged, &mut room);
            }
        }
        tagged
    }

    /// The dictionary that one of the state's tagged values names.
    pub fn dictionary(&self, state: u16, number: u8) -> Option<&[u8]> {
        Some(self.codecs.get(&state)?.dictionaries.get(number)?)
    }

    pub(super) fn forget_digests(&mut self, id: PartitionId, records: &[u8]) {
        let keys = batch::records(records).map(|(key, _)| key);
        self.with_digests(|digests| digests.forget(id, keys));
    }

    /// The digests are an aid. If they cannot be kept, the checkpoint goes on without.
    fn with_digests<T: Default>(&mut self, work: impl FnOnce(&Turn) -> Result<T, Error>) -> T {
        let outcome = self.digests.as_ref().map(work).transpose();
        let outcome = outcome.unwrap_or_else(|error| {
            log::warn!("The next checkpoint will have all values that the job has read: {error}");
            self.digests.take().into_iter().for_each(Turn::abandon);
            None
        });
        outcome.unwrap_or_default()
    }

    #[inline]
    fn push(&mut self, state: u16, key: &[u8], value: &[u8], to: &mut Vec<u8>, room: &mut Vec<u8>) {
        let is_candidate = self.compression != Compression::Off && may_shrink(key, value);
        match is_candidate && self.compress(state, key, value, room) {
            true => batch::push(to, key, room),
            false => batch::push_tagged(to, key, PLAIN, value),
        }
    }

    /// It goes on with the store's dictionary if there is one, and otherwise learns its own.
    fn compress(&mut self, state: u16, key: &[u8], value: &[u8], output: &mut Vec<u8>) -> bool {
        let codec = self.codecs.entry(state).or_default();
        let encoder = codec.encoder.get_or_insert_with(|| {
            let mut encoder = Encoder::new(self.compression);
            if let Some(number) = codec.in_use {
                let dictionary = codec.dictionaries.get(number).expect("it was in use");
                encoder.start(number, dictionary.clone(), usize::MAX);
            }
            encoder
        });
        if encoder.takes(value) {
            return (encoder.compressor()).is_some_and(|it| it.compress(value, output));
        }
        encoder.sample(key, value, &mut codec.dictionaries, usize::MAX);
        false
    }
}
