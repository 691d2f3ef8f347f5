//! The bytes of a collection's root.

/// The first byte of an inline root, and of a chunk. Any other marks a head.
pub(in crate::store) const INLINE: u8 = 0;
/// The length of a collection's number, with which the keys of its parts start.
pub(in crate::store) const NUMBER_BYTES: usize = 8;

const HEAD_BYTES: usize = 1 + 3 * NUMBER_BYTES;

/// The root of a split collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::store) struct Head {
    /// Unique within its key group.
    pub number: u64,
    /// A list's chunks are among those from this one to before the next. A map has zeros.
    pub first_chunk: u64,
    pub end_chunk: u64,
}

impl Head {
    /// Nothing for an inline root.
    #[inline]
    pub fn of(root: &[u8]) -> Option<Self> {
        let (_, fields) = root.split_first().filter(|(mark, _)| **mark != INLINE)?;
        let &[number, first_chunk, end_chunk] = fields.as_chunks().0.first_chunk()?;
        Some(Self {
            number: u64::from_be_bytes(number),
            first_chunk: u64::from_be_bytes(first_chunk),
            end_chunk: u64::from_be_bytes(end_chunk),
        })
    }

    pub fn to_bytes(self) -> [u8; HEAD_BYTES] {
        let mut bytes = [INLINE + 1; HEAD_BYTES];
        let fields = [self.number, self.first_chunk, self.end_chunk].map(u64::to_be_bytes);
        bytes[1..].copy_from_slice(fields.as_flattened());
        bytes
    }
}

#[derive(Clone, Copy)]
pub(super) enum Root<'a> {
    /// The elements, without the first byte.
    Inline(&'a [u8]),
    Split(Head),
}

impl<'a> Root<'a> {
    #[inline]
    pub fn of(value: &'a [u8]) -> Self {
        match value {
            [INLINE, elements @ ..] => Self::Inline(elements),
            _ => Self::Split(Head::of(value).expect("a root is inline or a head")),
        }
    }

    pub fn head(self) -> Option<Head> {
        match self {
            Self::Inline(_) => None,
            Self::Split(head) => Some(head),
        }
    }
}

/// The number of the collection that a part belongs to.
#[inline]
pub(in crate::store) fn number_of_part(key: &[u8]) -> Option<u64> {
    key.first_chunk().copied().map(u64::from_be_bytes)
}
