//! Compression of single values, by LZ4 with a small dictionary that is learnt for each state.
//!
//! ```text
//! compressed value:  its dictionary's number, from 1: u8 | plain length: varint | an LZ4 block
//! tagged value:      a compressed one, or 0 | the plain value
//! ```
//! A record's header says whether its value is compressed. Checkpoints have tagged values, so that
//! these pass to them and back as they are.

mod accounts;
mod dictionaries;
mod encoder;
mod sample;

pub(super) use self::accounts::Codecs;
pub(super) use self::dictionaries::Dictionaries;
pub(super) use self::encoder::{Encoder, ValueCompressor};
use super::varint;

/// The tag of a value that is not compressed.
pub(super) const PLAIN: u8 = 0;
/// Values of other lengths are left as they are, and so are those under longer keys.
const LENGTHS: std::ops::RangeInclusive<usize> = 32..=16 << 20;
const MAX_KEY_BYTES: usize = 16 << 10;

#[inline]
pub(super) fn may_shrink(key: &[u8], value: &[u8]) -> bool {
    LENGTHS.contains(&value.len()) && key.len() <= MAX_KEY_BYTES
}

/// When values are compressed, provided that they shrink.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    /// Never.
    #[default]
    Off,
    /// In snapshots, and in the store once half of its slot's memory is in use.
    Auto,
    /// For tests: from the first few values on, and with dictionaries that are soon renewed.
    Eager,
}

/// What a compressed value says of itself.
#[derive(Clone, Copy)]
pub(super) struct Compressed<'a> {
    pub dictionary: u8,
    pub plain_len: usize,
    block: &'a [u8],
}

impl<'a> Compressed<'a> {
    /// Nothing if no encoder can have written these bytes.
    #[inline]
    pub fn parse(value: &'a [u8]) -> Option<Self> {
        let (plain_len, at) = varint::try_read(value, 1)?;
        LENGTHS.contains(&plain_len).then(|| Self {
            dictionary: value[0],
            plain_len,
            block: &value[at..],
        })
    }
}
