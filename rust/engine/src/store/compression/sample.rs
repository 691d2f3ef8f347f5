//! Learns a dictionary from some of a state's values.
//!
//! The dictionary has only runs of bytes that several entries share, the most useful last. So what
//! belongs to a single key, such as a name or an address, stays out of it.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use spillway_memory::checksum;

/// Of a longer value, only so much is sampled.
const MAX_PIECE_BYTES: usize = 2 << 10;
const MAX_DICTIONARY_BYTES: usize = 8 << 10;
/// A byte is shared if it lies in a run of this length that so many entries have.
const GRAM_BYTES: usize = 6;
const MIN_SHARERS: u32 = 4;

#[derive(Default)]
pub(super) struct Sample {
    pub pieces: Vec<Box<[u8]>>,
    /// The lengths of the values that they begin.
    pub value_lens: Vec<usize>,
    /// The hashes of their keys. A key that is written again and again must count once.
    keys: HashSet<u32>,
    pub bytes: usize,
}

impl Sample {
    pub fn add(&mut self, key: &[u8], value: &[u8]) {
        if self.keys.insert(checksum(key)) {
            let piece = &value[..value.len().min(MAX_PIECE_BYTES)];
            self.bytes += piece.len();
            self.pieces.push(piece.into());
            self.value_lens.push(value.len());
        }
    }

    pub fn learn(&self) -> Arc<[u8]> {
        let mut runs: Vec<_> = self.shared_runs().into_iter().collect();
        runs.sort_unstable_by_key(|&(run, count)| std::cmp::Reverse((count * run.len(), run)));
        let mut left_bytes = MAX_DICTIONARY_BYTES;
        runs.retain(|(run, _)| {
            let rest = left_bytes.checked_sub(run.len());
            rest.inspect(|&rest| left_bytes = rest).is_some()
        });
        // Of two places with one hash, the compressor remembers the later.
        runs.iter().rev().flat_map(|it| it.0).copied().collect()
    }

    /// The longest runs of shared bytes, each with how often it occurs.
    fn shared_runs(&self) -> HashMap<&[u8], usize> {
        let sharers = self.sharers();
        let mut runs = HashMap::default();
        for piece in &self.pieces {
            let mut run = 0..0;
            for (at, gram) in piece.array_windows().enumerate() {
                if sharers[gram].count >= MIN_SHARERS {
                    // Grams that only touch need not have been seen side by side.
                    if at + GRAM_BYTES - 1 != run.end {
                        *runs.entry(&piece[run]).or_default() += 1;
                        run = at..at;
                    }
                    run.end = at + GRAM_BYTES;
                }
            }
            *runs.entry(&piece[run]).or_default() += 1;
        }
        runs
    }

    fn sharers(&self) -> HashMap<[u8; GRAM_BYTES], Sharers> {
        let mut all = HashMap::<_, Sharers>::default();
        all.reserve(self.bytes);
        for (number, piece) in (1..).zip(&self.pieces) {
            for gram in piece.array_windows() {
                let sharers = all.entry(*gram).or_default();
                sharers.count += u32::from(sharers.last != number);
                sharers.last = number;
            }
        }
        all
    }
}

#[derive(Default)]
struct Sharers {
    count: u32,
    last: u32,
}
