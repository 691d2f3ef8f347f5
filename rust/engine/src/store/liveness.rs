//! Which records of an extent are alive.

use std::sync::Arc;

use spillway_memory::{Share, prefetch};

use super::record::Record;
use super::space::heap_bytes;

/// Which records of an extent are dead, by ordinal. A view shares it until the next death.
#[derive(Clone, Default)]
pub(super) struct DeadSet(Option<Arc<[u64]>>);

impl DeadSet {
    pub fn contains(&self, ordinal: u16) -> bool {
        let word = self
            .0
            .as_ref()
            .and_then(|words| words.get(usize::from(ordinal / 64)));
        word.is_some_and(|word| word >> (ordinal % 64) & 1 == 1)
    }

    #[inline]
    pub fn insert(&mut self, ordinal: u16, records: u16, bookkeeping: &mut Share) {
        let word = usize::from(ordinal / 64);
        let words = match &mut self.0 {
            Some(words) if word < words.len() => words,
            _ => self.grow(records, bookkeeping),
        };
        Arc::make_mut(words)[word] |= 1 << (ordinal % 64);
    }

    /// An insertion needs the record's word, and the counts that lie before the first.
    #[inline]
    pub fn expect_insert(&self, ordinal: u16) {
        let words = self.0.as_deref().unwrap_or_default();
        if let Some(own) = words.get(usize::from(ordinal / 64)..) {
            prefetch(words, 1);
            prefetch(own, 1);
        }
    }

    pub fn heap_bytes(&self) -> usize {
        let with_counts = |words: &[u64]| heap_bytes(size_of_val(words) + 2 * size_of::<usize>());
        self.0.as_deref().map_or(0, with_counts)
    }

    #[cold]
    fn grow(&mut self, records: u16, bookkeeping: &mut Share) -> &mut Arc<[u64]> {
        let before = self.heap_bytes();
        let mut words = self.0.as_deref().unwrap_or_default().to_vec();
        words.resize(usize::from(records).div_ceil(64), 0);
        self.0 = Some(words.into());
        bookkeeping.change(before, self.heap_bytes());
        self.0.as_mut().expect("it was just set")
    }
}

/// Which bytes of an extent were live records at one moment.
#[derive(Clone)]
pub(super) struct Liveness {
    pub len: usize,
    pub records: u16,
    pub dead: DeadSet,
}

impl Liveness {
    /// The live records in `bytes`, a copy of the extent, each with its offset.
    pub fn records<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = (usize, Record<'a>)> {
        Record::all(&bytes[..self.len]).filter(|(_, record)| !self.dead.contains(record.ordinal))
    }

    /// Whether the live ones among the first `sealed_len` bytes fit their checksums. The dead ones
    /// need only lead from one ordinal to the next.
    pub fn is_intact(&self, bytes: &[u8], sealed_len: usize, salt: u32) -> bool {
        let (mut rest, mut offset) = (&bytes[..self.len], 0);
        for ordinal in 0..self.records {
            let claims = Record::claims(rest).filter(|(claimed, _)| *claimed == ordinal);
            let Some((record, later)) = claims.and_then(|(_, size)| rest.split_at_checked(size))
            else {
                return false;
            };
            prefetch(later.get(record.len()..).unwrap_or_default(), record.len());
            let is_checked = offset < sealed_len && !self.dead.contains(ordinal);
            if is_checked && Record::read_sealed(record, salt).is_none() {
                return false;
            }
            (rest, offset) = (later, offset + record.len());
        }
        rest.is_empty()
    }
}
