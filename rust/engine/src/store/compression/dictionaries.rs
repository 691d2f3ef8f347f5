//! One state's dictionaries by number.

use std::sync::Arc;

use spillway_memory::lz4;

use super::Compressed;
use crate::store::Error;

/// A clone shares their bytes.
#[derive(Clone, Default)]
pub(in crate::store) struct Dictionaries(Vec<Option<Arc<[u8]>>>);

impl Dictionaries {
    pub fn get(&self, number: u8) -> Option<&Arc<[u8]>> {
        self.0.get(usize::from(number))?.as_ref()
    }

    pub fn set(&mut self, number: u8, dictionary: Option<Arc<[u8]>>) {
        let number = usize::from(number);
        self.0.resize(self.0.len().max(number + 1), None);
        self.0[number] = dictionary;
    }

    /// The number of an equal dictionary, or else a new one. Nothing if all are taken.
    pub fn add(&mut self, dictionary: &Arc<[u8]>) -> Option<u8> {
        let find = |wanted| (1..=u8::MAX).find(|&number| self.get(number) == wanted);
        let number = find(Some(dictionary)).or_else(|| find(None))?;
        self.set(number, Some(Arc::clone(dictionary)));
        Some(number)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().flatten().map(|it| it.len()).sum()
    }

    /// The plain value, in the first bytes of `room`.
    #[inline]
    pub fn decompress<'a>(&self, value: &[u8], room: &'a mut Vec<u8>) -> Result<&'a [u8], Error> {
        let value = Compressed::parse(value).ok_or(Error::Undecodable)?;
        let dictionary = self.get(value.dictionary).ok_or(Error::Undecodable)?;
        room.resize(room.len().max(value.plain_len), 0);
        let plain = &mut room[..value.plain_len];
        match lz4::decompress(dictionary, value.block, plain) {
            true => Ok(plain),
            false => Err(Error::Undecodable),
        }
    }

    /// The plain value of a tagged one.
    #[inline]
    pub fn untag<'a>(&self, value: &'a [u8], room: &'a mut Vec<u8>) -> Result<&'a [u8], Error> {
        match value {
            [super::PLAIN, plain @ ..] => Ok(plain),
            _ => self.decompress(value, room),
        }
    }
}
