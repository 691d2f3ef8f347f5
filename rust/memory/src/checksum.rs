//! The checksum of bytes in a spill file.

use twox_hash::XxHash3_64;

/// The lower half of XXH3. It is never stored beyond the life of the process.
#[inline]
pub fn checksum(bytes: &[u8]) -> u32 {
    XxHash3_64::oneshot(bytes) as u32
}
