//! Each state's most used keys, from a sample of its accesses.

use std::collections::BTreeMap;

use super::heavy_sums::HeavySums;
use super::rate::fading;
use super::{LISTED_KEYS, MAX_KEY_BYTES};

/// What all states together may sample between two surveys, before they thin their samples out.
const SAMPLES_PER_SURVEY: u64 = 1024;
const MIN_SAMPLES_PER_STATE: u64 = 16;
/// Serializing this much of a key costs as much as all else in a sample.
const KEY_BYTES_PER_SAMPLE: usize = 256;
const MAX_MEAN_GAP: u64 = 1 << 24;
const MEMORY_MS: f64 = 30_000.0;
/// A key is listed from this share of the accesses on, if so many samples stand behind that.
const MIN_SHARE: f64 = 0.005;
const MIN_SAMPLES: f64 = 4.0;

/// A key with its share of its state's recent accesses.
#[derive(Clone, Copy, Debug)]
pub struct HotKey<'a> {
    /// The serialized key and namespace.
    pub key: &'a [u8],
    /// At most 0.004 too low, apart from the chance of sampling.
    pub share: f64,
}

#[derive(Default)]
struct StateSample {
    by_key: HeavySums<Vec<u8>, 512>,
    accesses: f64,
    new_accesses: u64,
    mean_gap: u64,
    /// The cost of the samples since the gap was last set.
    spent: u64,
}

/// Samples cost about the same each second, however fast the job is. A slow job has all its
/// accesses counted.
pub struct HotKeys {
    states: BTreeMap<u16, StateSample>,
    rng: fastrand::Rng,
    surveyed_at_ms: u64,
}

impl HotKeys {
    /// The gaps between samples are drawn from `seed`.
    pub fn new(seed: u64) -> Self {
        Self {
            states: BTreeMap::new(),
            rng: fastrand::Rng::with_seed(seed),
            surveyed_at_ms: 0,
        }
    }

    /// Takes a key that stands for so many accesses, and says after how many more the next is due.
    /// That is random, or it could keep hitting the same one of a record's accesses.
    pub fn sample(&mut self, state: u16, key: &[u8], accesses: u32) -> u32 {
        let allowed = self.samples_per_state();
        let sample = self.states.entry(state).or_default();
        sample.accesses += f64::from(accesses);
        sample.new_accesses += u64::from(accesses);
        if key.len() <= MAX_KEY_BYTES {
            sample.by_key.add(key, f64::from(accesses));
        }
        sample.spent += 1 + (key.len() / KEY_BYTES_PER_SAMPLE) as u64;
        if sample.spent > allowed {
            sample.mean_gap *= 4 * std::mem::take(&mut sample.spent) / allowed;
        }
        sample.mean_gap = sample.mean_gap.clamp(1, MAX_MEAN_GAP);
        self.rng.u32(1..2 * sample.mean_gap as u32)
    }

    /// Lets old accesses fade, and fits the sampling to the load since the last call.
    pub fn survey(&mut self, now_ms: u64) {
        let kept = fading(now_ms - self.surveyed_at_ms, MEMORY_MS);
        self.surveyed_at_ms = now_ms;
        let allowed = self.samples_per_state();
        for sample in self.states.values_mut() {
            sample.by_key.scale(kept);
            sample.accesses *= kept;
            sample.mean_gap = (2 * std::mem::take(&mut sample.new_accesses) / allowed).max(1);
            sample.spent = 0;
        }
    }

    /// The state's hottest keys, the hottest first.
    pub fn of(&self, state: u16) -> Vec<HotKey<'_>> {
        let Some(sample) = self.states.get(&state) else {
            return Vec::new();
        };
        let least = (MIN_SHARE * sample.accesses).max(MIN_SAMPLES * sample.mean_gap as f64);
        let mut keys: Vec<_> = (sample.by_key.iter())
            .filter(|(_, accesses)| *accesses >= least)
            .map(|(key, accesses)| HotKey {
                key,
                share: accesses / sample.accesses,
            })
            .collect();
        // The keys come in a hash table's order, which must not decide a tie.
        keys.sort_by(|a, b| b.share.total_cmp(&a.share).then(a.key.cmp(b.key)));
        keys.truncate(LISTED_KEYS);
        keys
    }

    fn samples_per_state(&self) -> u64 {
        (SAMPLES_PER_SURVEY / self.states.len().max(1) as u64).max(MIN_SAMPLES_PER_STATE)
    }
}
