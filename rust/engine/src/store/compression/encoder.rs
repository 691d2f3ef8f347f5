//! Compresses one state's values. It samples some, learns a dictionary, and uses that for a while.
//! If the sample does not shrink, it rests instead, each time for longer.

use std::sync::Arc;

use spillway_memory::lz4::Compressor;

use super::sample::Sample;
use super::{Compression, Dictionaries, varint};

/// The rests stop growing after so many.
const MAX_FAILURES: u32 = 5;

#[derive(Clone, Copy)]
struct Pace {
    sample_bytes: usize,
    /// Learning takes milliseconds, so at least this much is written before it is done again.
    period_bytes: usize,
}

enum Phase {
    Sampling(Sample),
    Compressing(ValueCompressor),
    Resting,
}

/// Compresses with one dictionary. A clone can do so without the store's lock.
#[derive(Clone)]
pub(in crate::store) struct ValueCompressor {
    number: u8,
    lz4: Compressor,
}

impl ValueCompressor {
    fn new(number: u8, dictionary: Arc<[u8]>) -> Self {
        let lz4 = Compressor::new(dictionary);
        Self { number, lz4 }
    }

    /// Whether the other's values can be read as its own.
    pub fn is_same(&self, other: &Self) -> bool {
        self.number == other.number && self.lz4.shares_dictionary_with(&other.lz4)
    }

    /// Makes `output` the compressed value, unless that would save less than an eighth.
    #[inline]
    pub fn compress(&mut self, value: &[u8], output: &mut Vec<u8>) -> bool {
        output.clear();
        output.push(self.number);
        varint::write(value.len(), |byte| output.push(byte));
        let max_len = value.len() - value.len() / 8 - output.len();
        self.lz4.compress(value, max_len, output)
    }
}

pub(in crate::store) struct Encoder {
    pace: Pace,
    phase: Phase,
    /// What may be written before the next sample begins.
    left_bytes: usize,
    failures: u32,
}

impl Encoder {
    pub fn new(compression: Compression) -> Self {
        let (sample_bytes, period_bytes) = match compression {
            Compression::Eager => (1 << 10, 64 << 10),
            Compression::Auto | Compression::Off => (48 << 10, 64 << 20),
        };
        Self {
            pace: Pace {
                sample_bytes,
                period_bytes,
            },
            phase: Phase::Resting,
            left_bytes: 0,
            failures: 0,
        }
    }

    /// The number of the dictionary in use.
    pub fn dictionary(&self) -> Option<u8> {
        match &self.phase {
            Phase::Compressing(compressor) => Some(compressor.number),
            Phase::Sampling(_) | Phase::Resting => None,
        }
    }

    /// Uses a dictionary for about `bytes` of values.
    pub fn start(&mut self, number: u8, dictionary: Arc<[u8]>, bytes: usize) {
        self.phase = Phase::Compressing(ValueCompressor::new(number, dictionary));
        self.left_bytes = bytes.max(self.pace.period_bytes);
    }

    /// Drops the dictionary or the sample. The next value may begin another.
    pub fn restart(&mut self) {
        (self.phase, self.left_bytes) = (Phase::Resting, 0);
    }

    pub fn heap_bytes(&self) -> usize {
        match self.phase {
            Phase::Sampling(_) => 2 * self.pace.sample_bytes,
            Phase::Compressing(..) => Compressor::HEAP_BYTES,
            Phase::Resting => 0,
        }
    }

    /// Counts a value. False if it must go to [`Self::sample`] and not to the [`Self::compressor`].
    #[inline]
    pub fn takes(&mut self, value: &[u8]) -> bool {
        self.left_bytes = self.left_bytes.saturating_sub(value.len());
        self.left_bytes > 0
    }

    /// Nothing while it samples or rests.
    #[inline]
    pub fn compressor(&mut self) -> Option<&mut ValueCompressor> {
        match &mut self.phase {
            Phase::Compressing(compressor) => Some(compressor),
            Phase::Sampling(_) | Phase::Resting => None,
        }
    }

    /// Adds to the sample. If that completes it, a new dictionary may join the others, to be used
    /// for `period_bytes` of values.
    #[cold]
    pub fn sample(
        &mut self,
        key: &[u8],
        value: &[u8],
        all: &mut Dictionaries,
        period_bytes: usize,
    ) {
        let mut sample = match std::mem::replace(&mut self.phase, Phase::Resting) {
            Phase::Sampling(sample) => sample,
            Phase::Compressing(..) | Phase::Resting => Sample::default(),
        };
        sample.add(key, value);
        if sample.bytes < self.pace.sample_bytes {
            self.phase = Phase::Sampling(sample);
            return;
        }
        let dictionary = sample.learn();
        match pays(&dictionary, &sample).then(|| all.add(&dictionary)) {
            Some(Some(number)) => {
                self.start(number, dictionary, period_bytes);
                self.failures = 0;
            }
            _ => {
                self.left_bytes = self.pace.period_bytes << self.failures;
                self.failures = MAX_FAILURES.min(self.failures + 1);
            }
        }
    }
}

/// Whether the sample's records would shrink by a quarter. A piece stands for its whole value.
fn pays(dictionary: &Arc<[u8]>, sample: &Sample) -> bool {
    /// About what a record's header, key and slot take.
    const OVERHEAD_BYTES: usize = 32;
    let (mut compressor, mut output) =
        (ValueCompressor::new(1, Arc::clone(dictionary)), Vec::new());
    let (mut saved_bytes, mut all_bytes) = (0, 0);
    for (piece, value_len) in sample.pieces.iter().zip(&sample.value_lens) {
        if compressor.compress(piece, &mut output) {
            saved_bytes += (piece.len() - output.len()) * value_len / piece.len();
        }
        all_bytes += value_len + OVERHEAD_BYTES;
    }
    4 * saved_bytes >= all_bytes
}
