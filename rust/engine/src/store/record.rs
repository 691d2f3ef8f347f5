//! The layout of a record inside an extent. It is private to a running store and free to change.
//!
//! ```text
//! ordinal: u16 | stamp: u32 | key length: varint | value length: varint | key | value | padding
//! ```
//! The ordinal counts the records of the extent, and is the record's bit in the extent's bitmap.

use spillway_memory::prefetch;

use super::{Outline, Stamp, varint};

/// Records start at multiples of this, which saves two bits of every address.
pub(super) const ALIGN: usize = 4;
const FIXED_BYTES: usize = 6;
/// About how much more a record takes here than in a batch.
pub(super) const OVERHEAD_BYTES: u64 = FIXED_BYTES as u64 + 2;

/// A walk fetches the place where the header this many records on would be, were all of one size.
const RECORDS_AHEAD: usize = 8;

/// What a record says.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    pub stamp: Stamp,
}

impl Entry<'_> {
    /// The whole record, with header and padding.
    #[inline]
    pub fn size(self) -> usize {
        let (key_len, value_len) = (self.key.len(), self.value.len());
        let header = FIXED_BYTES + varint::len(key_len) + varint::len(value_len);
        (header + key_len + value_len).next_multiple_of(ALIGN)
    }

    /// Writes a record to the start of `into`, which must have room for its size.
    #[inline]
    pub fn write(self, into: &mut [u8], ordinal: u16) {
        into[..2].copy_from_slice(&ordinal.to_le_bytes());
        into[2..FIXED_BYTES].copy_from_slice(&self.stamp.0.to_le_bytes());
        let mut at = FIXED_BYTES;
        for len in [self.key.len(), self.value.len()] {
            varint::write(len, |byte| {
                into[at] = byte;
                at += 1;
            });
        }
        let (key_room, rest) = into[at..].split_at_mut(self.key.len());
        key_room.copy_from_slice(self.key);
        rest[..self.value.len()].copy_from_slice(self.value);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub ordinal: u16,
    pub entry: Entry<'a>,
    pub size: usize,
}

impl<'a> Record<'a> {
    /// The record at the start of `bytes`.
    #[inline(always)]
    pub fn read(bytes: &'a [u8]) -> Self {
        let &[low, high, stamp @ ..] = bytes.first_chunk::<FIXED_BYTES>().expect("a record");
        let (key_len, at) = varint::read(bytes, FIXED_BYTES);
        let (value_len, at) = varint::read(bytes, at);
        let end = at + key_len + value_len;
        let (key, value) = bytes[at..end].split_at(key_len);
        let stamp = Stamp(u32::from_le_bytes(stamp));
        Self {
            ordinal: u16::from_le_bytes([low, high]),
            entry: Entry { key, value, stamp },
            size: end.next_multiple_of(ALIGN),
        }
    }

    /// The size of the record whose header is at the start of `bytes`.
    pub fn size_of(bytes: &[u8]) -> usize {
        let (key_len, at) = varint::read(bytes, FIXED_BYTES);
        let (value_len, at) = varint::read(bytes, at);
        (at + key_len + value_len).next_multiple_of(ALIGN)
    }

    /// What `bytes`, the start of a record, hold of it.
    pub fn outline(bytes: &'a [u8]) -> Outline<'a> {
        let (key_len, at) = varint::read(bytes, FIXED_BYTES);
        let (value_len, at) = varint::read(bytes, at);
        let held = &bytes[at..bytes.len().min(at + key_len + value_len)];
        let (key, value) = held.split_at(key_len.min(held.len()));
        let bytes = (key_len + value_len) as u64;
        Outline { key, value, bytes }
    }

    /// All records in `bytes`, live or dead, each with its offset.
    pub fn all(bytes: &'a [u8]) -> impl Iterator<Item = (usize, Self)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let offset = next;
            let record = (offset < bytes.len()).then(|| Self::read(&bytes[offset..]))?;
            next += record.size;
            if let Some(ahead) = bytes.get(offset + RECORDS_AHEAD * record.size..) {
                prefetch(ahead, OVERHEAD_BYTES as usize);
            }
            Some((offset, record))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_read_back_on_both_sides_of_every_length_boundary() {
        let lengths = [0, 1, 127, 128, 16_383, 16_384, 2_097_151, 2_097_152];
        for (key_len, value_len) in lengths.into_iter().flat_map(|k| lengths.map(|v| (k, v))) {
            let (key, value, stamp) = (&vec![1; key_len], &vec![2; value_len], Stamp(70_001));
            let entry = Entry { key, value, stamp };
            let mut bytes = vec![0xff; entry.size()];
            entry.write(&mut bytes, 513);

            let record = Record::read(&bytes);

            assert_eq!((record.ordinal, record.size), (513, bytes.len()));
            assert!(record.entry.key == key && record.entry.value == value);
            assert_eq!(record.entry.stamp, stamp);
        }
    }
}
