//! The checksum of bytes in a spill file, and the digest that stands for a value.

use twox_hash::{XxHash3_64, XxHash3_128};

/// The lower half of XXH3. It is never stored beyond the life of the process.
#[inline]
pub fn checksum(bytes: &[u8]) -> u32 {
    XxHash3_64::oneshot(bytes) as u32
}

/// XXH3 of 128 bits. Without the seed, nobody can make two inputs agree.
#[inline]
pub fn digest(seed: u64, bytes: &[u8]) -> u128 {
    XxHash3_128::oneshot_with_seed(seed, bytes)
}
