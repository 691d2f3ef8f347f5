//! The layout of a record inside an extent. It is private to a running store and free to change.
//!
//! ```text
//! ordinal: u16 | key length: varint | value length: varint | key | value | padding
//! ```
//! The ordinal counts the records of the extent, and is the record's bit in the extent's bitmap.

/// Records start at multiples of this, which saves two bits of every address.
pub(super) const ALIGN: usize = 4;
const ORDINAL_BYTES: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub ordinal: u16,
    pub key: &'a [u8],
    pub value: &'a [u8],
    /// The whole record, with header and padding.
    pub size: usize,
}

impl<'a> Record<'a> {
    /// The record at the start of `bytes`.
    #[inline]
    pub fn read(bytes: &'a [u8]) -> Self {
        let (key_len, at) = read_varint(bytes, ORDINAL_BYTES);
        let (value_len, at) = read_varint(bytes, at);
        let end = at + key_len + value_len;
        let (key, value) = bytes[at..end].split_at(key_len);
        Self {
            ordinal: u16::from_le_bytes([bytes[0], bytes[1]]),
            key,
            value,
            size: end.next_multiple_of(ALIGN),
        }
    }

    /// All records in `bytes`, live or dead, each with its offset.
    pub fn all(bytes: &'a [u8]) -> impl Iterator<Item = (usize, Self)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let offset = next;
            let record = (offset < bytes.len()).then(|| Self::read(&bytes[offset..]))?;
            next += record.size;
            Some((offset, record))
        })
    }
}

#[inline]
pub(super) fn size(key: &[u8], value: &[u8]) -> usize {
    let header = ORDINAL_BYTES + varint_len(key.len()) + varint_len(value.len());
    (header + key.len() + value.len()).next_multiple_of(ALIGN)
}

/// Writes a record to the start of `into`, which must have room for its [`size`].
#[inline]
pub(super) fn write(into: &mut [u8], ordinal: u16, key: &[u8], value: &[u8]) {
    into[..ORDINAL_BYTES].copy_from_slice(&ordinal.to_le_bytes());
    let at = write_varint(into, ORDINAL_BYTES, key.len());
    let at = write_varint(into, at, value.len());
    let (key_room, rest) = into[at..].split_at_mut(key.len());
    key_room.copy_from_slice(key);
    rest[..value.len()].copy_from_slice(value);
}

#[inline]
fn varint_len(number: usize) -> usize {
    (number | 1).ilog2() as usize / 7 + 1
}

#[inline]
fn read_varint(bytes: &[u8], mut at: usize) -> (usize, usize) {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = bytes[at];
        at += 1;
        number |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return (number, at);
        }
        shift += 7;
    }
}

#[inline]
fn write_varint(into: &mut [u8], mut at: usize, mut number: usize) -> usize {
    while number >= 0x80 {
        into[at] = number as u8 | 0x80;
        number >>= 7;
        at += 1;
    }
    into[at] = number as u8;
    at + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_read_back_on_both_sides_of_every_length_boundary() {
        let lengths = [0, 1, 127, 128, 16_383, 16_384, 2_097_151, 2_097_152];
        for (key_len, value_len) in lengths.into_iter().flat_map(|k| lengths.map(|v| (k, v))) {
            let (key, value) = (vec![1; key_len], vec![2; value_len]);
            let mut bytes = vec![0xff; size(&key, &value)];
            write(&mut bytes, 513, &key, &value);

            let record = Record::read(&bytes);

            assert_eq!((record.ordinal, record.size), (513, bytes.len()));
            assert!(record.key == key && record.value == value);
        }
    }
}
