//! Records in bulk, as they cross to and from Java.
//!
//! Each record is the key's length and the value's length as big-endian 32-bit numbers, then the
//! key, then the value.

/// The two lengths.
pub(super) const HEADER_BYTES: usize = 8;

/// Adds a record to the end of `batch`.
pub fn push(batch: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    batch.extend_from_slice(&(key.len() as u32).to_be_bytes());
    batch.extend_from_slice(&(value.len() as u32).to_be_bytes());
    batch.extend_from_slice(key);
    batch.extend_from_slice(value);
}

/// The keys and values in `batch`.
pub fn records(mut batch: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (key_len, rest) = batch.split_first_chunk()?;
        let (value_len, rest) = rest.split_first_chunk()?;
        let (key, rest) = rest.split_at(u32::from_be_bytes(*key_len) as usize);
        let (value, rest) = rest.split_at(u32::from_be_bytes(*value_len) as usize);
        batch = rest;
        Some((key, value))
    })
}
