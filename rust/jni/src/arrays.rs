//! Copies between Java's arrays and Rust's. No array is ever pinned.

use std::slice;

use jni::Env;
use jni::objects::{JByteArray, JLongArray, JObjectArray, JString};

use crate::error::Result;

pub fn bytes(env: &Env<'_>, array: &JByteArray<'_>, len: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    fill(env, array, &mut bytes)?;
    Ok(bytes)
}

/// Copies the array's first bytes.
pub fn fill(env: &Env<'_>, array: &JByteArray<'_>, into: &mut [u8]) -> Result<()> {
    // SAFETY: both types have one byte, of which every bit pattern is a value.
    let signed = unsafe { slice::from_raw_parts_mut(into.as_mut_ptr().cast(), into.len()) };
    Ok(array.get_region(env, 0, signed)?)
}

pub fn new_bytes_or_null<'local>(
    env: &mut Env<'local>,
    bytes: Option<Vec<u8>>,
) -> Result<JByteArray<'local>> {
    match bytes {
        Some(bytes) => Ok(env.byte_array_from_slice(&bytes)?),
        None => Ok(JByteArray::default()),
    }
}

/// Java's negative numbers, by which its beans say "unknown", become zero.
pub fn counts(env: &Env<'_>, array: &JLongArray<'_>) -> Result<Vec<u64>> {
    let mut signed = vec![0; array.len(env)?];
    array.get_region(env, 0, &mut signed)?;
    Ok(signed.into_iter().map(|long| long.max(0) as u64).collect())
}

/// Numbers too large for a `long` become the largest one.
pub fn new_longs<'local>(env: &mut Env<'local>, counts: &[u64]) -> Result<JLongArray<'local>> {
    let saturated = |&count| i64::try_from(count).unwrap_or(i64::MAX);
    let signed: Vec<_> = counts.iter().map(saturated).collect();
    let array = env.new_long_array(signed.len())?;
    array.set_region(env, 0, &signed)?;
    Ok(array)
}

pub fn strings(env: &mut Env<'_>, array: &JObjectArray<'_, JString<'_>>) -> Result<Vec<String>> {
    let len = array.len(env)?;
    let read = |position| {
        let element = array.get_element(env, position)?;
        let text = element.try_to_string(env)?;
        env.delete_local_ref(element);
        Ok(text)
    };
    (0..len).map(read).collect()
}
