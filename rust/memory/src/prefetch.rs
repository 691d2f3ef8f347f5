//! Hints to the processor's cache, so that misses overlap instead of following one another.

#![allow(unsafe_code)]

const LINE_BYTES: usize = 64;

/// Beyond this the processor sees the pattern by itself.
const MAX_BYTES: usize = 1024;

/// Starts to fetch the first `len` bytes of `items`, and does not wait. It causes no page fault.
#[inline]
pub fn prefetch<T>(items: &[T], len: usize) {
    let first = items.as_ptr().cast::<u8>();
    let skew = first.addr() % LINE_BYTES;
    let len = len.min(size_of_val(items)).min(MAX_BYTES);
    for offset in (0..skew + len).step_by(LINE_BYTES) {
        fetch_line(first.wrapping_sub(skew).wrapping_add(offset));
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn fetch_line(line: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has the instruction, and it accepts any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(line.cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn fetch_line(_: *const u8) {}
