//! The layout of a record inside an extent. It is private to a running store and free to change.
//!
//! ```text
//! checksum: u32 | ordinal: u16 | stamp: u32 | key length | value length | key | value | padding
//! ```
//! The ordinal counts the records of the extent, and is the record's bit in the extent's bitmap. Its
//! highest bit is no part of it, and says that the value is [compressed](super::compression). The
//! lengths are varints. The checksum is filled in when the record goes to a file, and covers all that
//! follows it but the padding.

use spillway_memory::{checksum, prefetch};

use super::compression::Compressed;
use super::{Outline, Stamp, varint};

/// Records start at multiples of this, which saves two bits of every address.
pub(super) const ALIGN: usize = 4;
const COMPRESSED: u16 = 1 << 15;
const CHECKSUM_BYTES: usize = 4;
const STAMP_AT: usize = CHECKSUM_BYTES + 2;
const FIXED_BYTES: usize = STAMP_AT + 4;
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
    pub is_compressed: bool,
}

impl<'a> Entry<'a> {
    /// The whole record, with header and padding.
    #[inline]
    pub fn size(self) -> usize {
        size_of_record(self.key.len(), self.value.len())
    }

    /// What that would be without compression.
    #[inline]
    pub fn plain_size(self) -> usize {
        size_of_record(self.key.len(), self.plain_len())
    }

    #[inline]
    pub fn plain_len(self) -> usize {
        self.compressed()
            .map_or(self.value.len(), |it| it.plain_len)
    }

    #[inline]
    pub fn compressed(self) -> Option<Compressed<'a>> {
        let parse = || Compressed::parse(self.value).expect("it was parsed when it came");
        self.is_compressed.then(parse)
    }

    /// Writes a record to the start of `into`, which must have room for its size. Returns its value.
    #[inline]
    pub fn write(self, into: &mut [u8], ordinal: u16) -> &mut [u8] {
        let ordinal = ordinal | (COMPRESSED * u16::from(self.is_compressed));
        into[CHECKSUM_BYTES..STAMP_AT].copy_from_slice(&ordinal.to_le_bytes());
        into[STAMP_AT..FIXED_BYTES].copy_from_slice(&self.stamp.0.to_le_bytes());
        let mut at = FIXED_BYTES;
        for len in [self.key.len(), self.value.len()] {
            varint::write(len, |byte| {
                into[at] = byte;
                at += 1;
            });
        }
        let (key_room, rest) = into[at..].split_at_mut(self.key.len());
        key_room.copy_from_slice(self.key);
        let value = &mut rest[..self.value.len()];
        value.copy_from_slice(self.value);
        value
    }
}

#[inline]
fn size_of_record(key_len: usize, value_len: usize) -> usize {
    let header = FIXED_BYTES + varint::len(key_len) + varint::len(value_len);
    (header + key_len + value_len).next_multiple_of(ALIGN)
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
        let &[_, _, _, _, low, high, stamp @ ..] =
            bytes.first_chunk::<FIXED_BYTES>().expect("a record");
        let (key_len, at) = varint::read(bytes, FIXED_BYTES);
        let (value_len, at) = varint::read(bytes, at);
        let end = at + key_len + value_len;
        let (key, value) = bytes[at..end].split_at(key_len);
        let stamp = Stamp(u32::from_le_bytes(stamp));
        let ordinal = u16::from_le_bytes([low, high]);
        Self {
            ordinal: ordinal & !COMPRESSED,
            entry: Entry {
                key,
                value,
                stamp,
                is_compressed: ordinal & COMPRESSED != 0,
            },
            size: end.next_multiple_of(ALIGN),
        }
    }

    /// The same for bytes from a file. Nothing unless they are as they were [sealed](seal).
    #[inline(always)]
    pub fn read_sealed(bytes: &'a [u8], salt: u32) -> Option<Self> {
        let record = bytes.get(..Lengths::of(bytes)?.end())?;
        let (stored, covered) = record.split_first_chunk()?;
        (u32::from_le_bytes(*stored) == checksum(covered) ^ salt).then(|| Self::read(bytes))
    }

    /// The ordinal and the size that a header at the start of `bytes` claims, if it is one.
    #[inline]
    pub fn claims(bytes: &[u8]) -> Option<(u16, usize)> {
        let size = Lengths::of(bytes)?.end().next_multiple_of(ALIGN);
        let ordinal = u16::from_le_bytes([bytes[CHECKSUM_BYTES], bytes[CHECKSUM_BYTES + 1]]);
        Some((ordinal & !COMPRESSED, size))
    }

    /// What `bytes`, the start of a record, claim to hold of it.
    pub fn outline(bytes: &'a [u8]) -> Option<Outline<'a>> {
        let lengths = Lengths::of(bytes)?;
        let held = &bytes[lengths.header..bytes.len().min(lengths.end())];
        let (key, value) = held.split_at(lengths.key.min(held.len()));
        let bytes = (lengths.key + lengths.value) as u64;
        Some(Outline { key, value, bytes })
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

/// Fills in the checksums of a run of records. The `salt` tells them from what their place in the
/// file held before, which a lost write would leave there.
pub(super) fn seal(mut records: &mut [u8], salt: u32) {
    while !records.is_empty() {
        let end = Lengths::of(records).expect("a record").end();
        let record;
        (record, records) = records.split_at_mut(end.next_multiple_of(ALIGN));
        let (stored, covered) = record[..end].split_at_mut(CHECKSUM_BYTES);
        stored.copy_from_slice(&(checksum(covered) ^ salt).to_le_bytes());
    }
}

/// What a header says, which may be damaged.
struct Lengths {
    header: usize,
    key: usize,
    value: usize,
}

impl Lengths {
    #[inline(always)]
    fn of(bytes: &[u8]) -> Option<Self> {
        let (key, at) = varint::try_read(bytes, FIXED_BYTES)?;
        let (value, header) = varint::try_read(bytes, at)?;
        Some(Self { header, key, value })
    }

    #[inline(always)]
    fn end(&self) -> usize {
        self.header + self.key + self.value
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
            let is_compressed = key_len % 2 == 1;
            let entry = Entry {
                key,
                value,
                stamp,
                is_compressed,
            };
            let mut bytes = vec![0xff; entry.size()];
            entry.write(&mut bytes, 513);

            let record = Record::read(&bytes);

            assert_eq!((record.ordinal, record.size), (513, bytes.len()));
            assert!(record.entry.key == key && record.entry.value == value);
            assert_eq!(
                (record.entry.stamp, record.entry.is_compressed),
                (stamp, is_compressed)
            );
        }
    }
}
