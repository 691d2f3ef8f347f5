//! The dictionaries of a store's states, and how long each lives.
//!
//! A dictionary goes with the last record that needs it. It holds pieces of values, so a few old
//! records must not keep it for ever: it *expires* once its state has lost four times what it has,
//! and cleaning then compresses those records anew.

use std::sync::Arc;

use spillway_memory::Share;

use super::{Compression, Dictionaries, Encoder, ValueCompressor, may_shrink};
use crate::store::record::Entry;
use crate::store::{Error, SlotMemory};

const TURNOVERS_TO_EXPIRY: u64 = 4;

#[derive(Clone, Copy, Default)]
struct Usage {
    /// The records that need the dictionary, and the restores that may add some.
    holders: u64,
    /// The state's `lost_bytes` when it came.
    since_lost_bytes: u64,
    has_expired: bool,
}

struct Codec {
    dictionaries: Dictionaries,
    /// By number.
    usages: Vec<Usage>,
    encoder: Encoder,
    /// The plain size of the compressed values that the state has, and of all that it has lost.
    live_bytes: u64,
    lost_bytes: u64,
    bookkeeping: Share,
}

pub(in crate::store) struct Codecs {
    compression: Compression,
    memory: Arc<SlotMemory>,
    by_state: Vec<Option<Box<Codec>>>,
}

impl Codecs {
    pub fn new(memory: &Arc<SlotMemory>) -> Self {
        Self {
            compression: Compression::Off,
            memory: Arc::clone(memory),
            by_state: Vec::new(),
        }
    }

    pub fn compression(&self) -> Compression {
        self.compression
    }

    pub fn set_compression(&mut self, compression: Compression) {
        self.compression = compression;
    }

    /// Counts or samples a new value, and tells whether it should be compressed.
    #[inline]
    pub fn admit(&mut self, state: u16, key: &[u8], value: &[u8]) -> bool {
        if !may_shrink(key, value) || self.compression == Compression::Off {
            return false;
        }
        if let Some(Some(codec)) = self.by_state.get_mut(usize::from(state))
            && codec.encoder.takes(value)
        {
            return codec.encoder.dictionary().is_some();
        }
        if self.compression == Compression::Eager || self.memory.is_half_used() {
            self.sample(state, key, value);
        }
        false
    }

    /// The one that the state now uses, if any.
    #[inline]
    pub fn compressor(&mut self, state: u16) -> Option<&mut ValueCompressor> {
        let codec = self.by_state.get_mut(usize::from(state))?.as_mut()?;
        codec.encoder.compressor()
    }

    /// The entry's plain value, in `room` if it was compressed.
    #[inline]
    pub fn plain<'a>(
        &self,
        state: u16,
        entry: Entry<'a>,
        room: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], Error> {
        match entry.is_compressed {
            false => Ok(entry.value),
            true => self.known(state).dictionaries.decompress(entry.value, room),
        }
    }

    /// Counts records that have been stored.
    #[inline]
    pub fn add(&mut self, state: u16, dictionary: u8, count: u64, plain_bytes: u64) {
        let codec = self.codec(state);
        codec.usages[usize::from(dictionary)].holders += count;
        codec.live_bytes += plain_bytes;
    }

    /// Counts one that has gone. Unless it `is_lost`, it lives on as another.
    #[inline]
    pub fn remove(&mut self, state: u16, dictionary: u8, plain_len: usize, is_lost: bool) {
        let codec = self.codec(state);
        codec.live_bytes -= plain_len as u64;
        codec.lost_bytes += plain_len as u64 * u64::from(is_lost);
        self.release(state, dictionary);
    }

    /// Takes in a checkpoint's dictionary until it is [released](Self::release), and returns its
    /// number here. Nothing if its values must be stored plain.
    pub fn hold(&mut self, state: u16, dictionary: &Arc<[u8]>) -> Option<u8> {
        let is_on = self.compression != Compression::Off;
        let codec = is_on.then(|| self.codec(state))?;
        let number = codec.dictionaries.add(dictionary)?;
        codec.usage_of_new(number).holders += 1;
        codec.account();
        Some(number)
    }

    #[inline]
    pub fn release(&mut self, state: u16, dictionary: u8) {
        let codec = self.codec(state);
        let usage = &mut codec.usages[usize::from(dictionary)];
        usage.holders -= 1;
        if usage.holders == 0 {
            codec.drop_if_unused(dictionary);
        }
    }

    pub fn has_expired(&self, state: u16, dictionary: u8) -> bool {
        self.known(state).usages[usize::from(dictionary)].has_expired
    }

    /// Lets dictionaries expire, and returns the states and the numbers of all that have. A state
    /// that `is_empty` loses its sample too.
    pub fn expire(&mut self, is_empty: impl Fn(u16) -> bool) -> Vec<(u16, u8)> {
        let mut expired = Vec::new();
        for (state, codec) in (0..).zip(&mut self.by_state) {
            if is_empty(state) {
                codec.take_if(|it| it.usages.iter().all(|usage| usage.holders == 0));
            }
            let numbers = codec.iter_mut().flat_map(|codec| codec.expire());
            expired.extend(numbers.map(|number| (state, number)));
        }
        expired
    }

    /// A state's dictionaries as they are now, and the number of the one in use.
    pub fn freeze(&self, state: u16) -> Option<(Dictionaries, Option<u8>)> {
        let codec = self.by_state.get(usize::from(state))?.as_ref()?;
        Some((codec.dictionaries.clone(), codec.encoder.dictionary()))
    }

    pub fn heap_bytes(&self) -> usize {
        let codecs = self.by_state.iter().flatten();
        codecs.map(|codec| codec.bookkeeping.bytes()).sum()
    }

    #[cold]
    fn sample(&mut self, state: u16, key: &[u8], value: &[u8]) {
        let codec = self.codec(state);
        let last = codec.encoder.dictionary();
        // So a state that only grows has a new dictionary each time that it has doubled.
        let period_bytes = codec.live_bytes as usize;
        (codec.encoder).sample(key, value, &mut codec.dictionaries, period_bytes);
        if let Some(number) = codec.encoder.dictionary() {
            codec.usage_of_new(number);
        }
        last.into_iter().for_each(|it| codec.drop_if_unused(it));
        codec.account();
    }

    #[inline]
    fn known(&self, state: u16) -> &Codec {
        let codec = self.by_state[usize::from(state)].as_ref();
        codec.expect("the state has compressed values")
    }

    #[inline]
    fn codec(&mut self, state: u16) -> &mut Codec {
        let state = usize::from(state);
        if state >= self.by_state.len() {
            self.by_state.resize_with(state + 1, || None);
        }
        self.by_state[state].get_or_insert_with(|| {
            Box::new(Codec {
                dictionaries: Dictionaries::default(),
                usages: Vec::new(),
                encoder: Encoder::new(self.compression),
                live_bytes: 0,
                lost_bytes: 0,
                bookkeeping: self.memory.pool().charge(),
            })
        })
    }
}

impl Codec {
    /// A dictionary that is learnt again is as good as new.
    fn usage_of_new(&mut self, number: u8) -> &mut Usage {
        let number = usize::from(number);
        (self.usages).resize(self.usages.len().max(number + 1), Usage::default());
        let usage = &mut self.usages[number];
        (usage.since_lost_bytes, usage.has_expired) = (self.lost_bytes, false);
        usage
    }

    fn drop_if_unused(&mut self, number: u8) {
        let usage = &mut self.usages[usize::from(number)];
        if usage.holders == 0 && self.encoder.dictionary() != Some(number) {
            *usage = Usage::default();
            self.dictionaries.set(number, None);
            self.account();
        }
    }

    fn expire(&mut self) -> Vec<u8> {
        let mut expired = Vec::new();
        for number in (1..self.usages.len()).map(|number| number as u8) {
            let usage = &mut self.usages[usize::from(number)];
            let lost_bytes = self.lost_bytes - usage.since_lost_bytes;
            usage.has_expired |= lost_bytes > TURNOVERS_TO_EXPIRY * self.live_bytes;
            if usage.has_expired {
                expired.extend((usage.holders > 0).then_some(number));
                if self.encoder.dictionary() == Some(number) {
                    self.encoder.restart();
                }
                self.drop_if_unused(number);
            }
        }
        expired
    }

    fn account(&mut self) {
        let bytes = self.dictionaries.bytes() + self.encoder.heap_bytes();
        self.bookkeeping.set(bytes);
    }
}
