//! Lengths in seven bits a byte, the lowest first. The high bit says that more follow.

#[inline]
pub(super) fn len(number: usize) -> usize {
    (number | 1).ilog2() as usize / 7 + 1
}

/// The number at `at`, and the offset after it.
#[inline]
pub(super) fn read(bytes: &[u8], mut at: usize) -> (usize, usize) {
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

/// The same for bytes that may be damaged. No length needs more than five.
#[inline(always)]
pub(super) fn try_read(bytes: &[u8], at: usize) -> Option<(usize, usize)> {
    let mut number = 0;
    for (count, &byte) in bytes.get(at..)?.iter().take(5).enumerate() {
        number |= usize::from(byte & 0x7f) << (7 * count);
        if byte < 0x80 {
            return Some((number, at + count + 1));
        }
    }
    None
}

#[inline]
pub(super) fn write(mut number: usize, mut emit: impl FnMut(u8)) {
    while number >= 0x80 {
        emit(number as u8 | 0x80);
        number >>= 7;
    }
    emit(number as u8);
}
