//! Records in bulk, as they cross to and from Java and as checkpoints hold them.
//!
//! Each record is a key and then a value, each after its length as a varint.

use super::varint;

/// Adds a record to the end of `batch`.
#[inline]
pub fn push(batch: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    for field in [key, value] {
        varint::write(field.len(), |byte| batch.push(byte));
        batch.extend_from_slice(field);
    }
}

/// The keys and values in `batch`.
pub fn records(mut batch: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut next_field = move || {
        let (len, start) = (!batch.is_empty()).then(|| varint::read(batch, 0))?;
        let field;
        (field, batch) = batch[start..].split_at(len);
        Some(field)
    };
    std::iter::from_fn(move || Some((next_field()?, next_field()?)))
}

/// Adds a record whose value is `tag` and then `rest`.
#[inline]
pub(super) fn push_tagged(batch: &mut Vec<u8>, key: &[u8], tag: u8, rest: &[u8]) {
    varint::write(key.len(), |byte| batch.push(byte));
    batch.extend_from_slice(key);
    varint::write(1 + rest.len(), |byte| batch.push(byte));
    batch.push(tag);
    batch.extend_from_slice(rest);
}

/// The keys and values in bytes from outside, if they are a batch.
pub(super) fn parse(mut batch: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    fn field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let (len, start) = varint::try_read(bytes, 0)?;
        bytes[start..].split_at_checked(len)
    }
    let mut records = Vec::with_capacity(batch.len() / 64);
    while !batch.is_empty() {
        let (key, rest) = field(batch)?;
        let value;
        (value, batch) = field(rest)?;
        records.push((key, value));
    }
    Some(records)
}
