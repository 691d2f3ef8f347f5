//! How soon reads of the store repeat, and so how many of them a larger heap would save.
//!
//! A sample of the entries, chosen by hash, gives the gaps between two reads of one entry. Both
//! answers come from those gaps:
//!
//! - The controller's forecast is for one size, and follows a change quickly. With room for `n` more
//!   entries, about those reads would be hits whose gap is at most `n`.
//! - The advice's miss-ratio curve is for all sizes, and steady. A cache that keeps entries for `t`
//!   reads misses those with longer gaps, and on average holds the sum of those miss ratios from 0
//!   to `t` (Hu et al., "Kinetic Modeling of Data Eviction in Cache", 2016).

use foldhash::HashMap;

/// From half this many to this many of the spilled entries are followed.
const SAMPLED_ENTRIES: u64 = 4096;
/// A sampled read costs a cache miss. Where a small state is read so fast that there would be more
/// than this many between two surveys, fewer entries are followed, but never under half of the least.
const SAMPLED_READS: u64 = 16 << 10;
const LEAST_SAMPLED_ENTRIES: u64 = 1024;
/// With those that have left the store, there may be this many.
const MAX_REMEMBERED: usize = 7000;
const BINS_PER_DOUBLING: f64 = 4.0;
/// The last bin has the reads of entries that were not remembered.
const BINS: usize = 160;
/// Reads fade over this many for each spilled entry.
const MEMORY_READS_PER_ENTRY: f64 = 2.0;
const MIN_MEMORY_READS: f64 = 100_000.0;
/// The forecast is a mean over about this many reads of the sample.
const FORECAST_MEMORY_READS: f64 = 256.0;

/// The gaps between one backend's reads of the same entry in the store.
pub struct ReuseSampler {
    /// The clock.
    reads: u64,
    /// An entry is in the sample if its hash starts with this many zero bits.
    sample_bits: u32,
    last_read_by_hash: HashMap<u64, u64>,
    /// The estimated number of recent reads, by the logarithm of their gap.
    reads_by_gap: [f64; BINS],
    recent_reads: f64,
    surveyed_at_read: u64,
    /// It never falls, because entries that join the sample look as if they had never been read.
    peak_reads: u64,
    /// How many more entries the forecast is for.
    more_entries: u64,
    saved_share: f64,
}

impl Default for ReuseSampler {
    fn default() -> Self {
        Self {
            reads: 0,
            sample_bits: 0,
            last_read_by_hash: HashMap::default(),
            reads_by_gap: [0.0; BINS],
            recent_reads: 0.0,
            surveyed_at_read: 0,
            peak_reads: 0,
            more_entries: 0,
            saved_share: 0.0,
        }
    }
}

impl ReuseSampler {
    /// Notes a read of the store that found its entry.
    #[inline]
    pub fn note_read(&mut self, entry_hash: u64) {
        self.reads += 1;
        if entry_hash.leading_zeros() >= self.sample_bits {
            self.note_sampled_read(entry_hash);
        }
    }

    /// Fits the sample to the number of spilled entries.
    pub fn resize(&mut self, entries: u64) {
        let halvings = |all: u64, kept| all.div_ceil(kept).next_power_of_two().ilog2();
        let bits = halvings(self.peak_reads, SAMPLED_READS).clamp(
            halvings(entries, SAMPLED_ENTRIES),
            halvings(entries, LEAST_SAMPLED_ENTRIES),
        );
        // A number that hovers at a power of two must not keep halving the sample.
        if bits > self.sample_bits || bits + 1 < self.sample_bits {
            self.sample_bits = bits;
            (self.last_read_by_hash).retain(|hash, _| hash.leading_zeros() >= bits);
        }
    }

    /// The share of recent reads that more room would have saved. Reads from now on are judged
    /// against room for `more_entries`.
    pub(super) fn forecast(&mut self, more_entries: u64) -> f64 {
        self.more_entries = more_entries;
        self.saved_share
    }

    pub(crate) fn reads(&self) -> u64 {
        self.reads
    }

    /// Returns the curve, and lets old reads fade, given the number of spilled entries.
    pub(crate) fn survey(&mut self, entries: u64) -> Curve {
        let new_reads = self.reads - std::mem::replace(&mut self.surveyed_at_read, self.reads);
        self.recent_reads += new_reads as f64;
        self.peak_reads = self.peak_reads.max(new_reads);
        let curve = self.curve();

        let memory = (MEMORY_READS_PER_ENTRY * entries as f64).max(MIN_MEMORY_READS);
        let kept = (-(new_reads as f64) / memory).exp();
        self.reads_by_gap.iter_mut().for_each(|it| *it *= kept);
        self.recent_reads *= kept;
        curve
    }

    #[inline(never)]
    fn note_sampled_read(&mut self, entry_hash: u64) {
        let last = self.last_read_by_hash.insert(entry_hash, self.reads);
        let gap = last.map_or(u64::MAX, |last| self.reads - last);
        let is_saved = gap <= self.more_entries;
        self.saved_share += (f64::from(is_saved) - self.saved_share) / FORECAST_MEMORY_READS;
        let bin = ((gap as f64).log2() * BINS_PER_DOUBLING) as usize;
        self.reads_by_gap[bin.min(BINS - 1)] += (1u64 << self.sample_bits) as f64;
        if self.last_read_by_hash.len() > MAX_REMEMBERED {
            let mut times: Vec<_> = self.last_read_by_hash.values().copied().collect();
            let (_, &mut oldest_kept, _) = times.select_nth_unstable(MAX_REMEMBERED / 4);
            (self.last_read_by_hash).retain(|_, last| *last >= oldest_kept);
        }
    }

    /// Misses are set against all reads, and not against those of the sample. Whether a very hot
    /// entry happens to be in the sample then hardly matters.
    fn curve(&self) -> Curve {
        if self.recent_reads == 0.0 {
            return Curve(Vec::new());
        }
        let mut longer_reads: f64 = self.reads_by_gap.iter().sum();
        let (mut gap, mut entries, mut miss_ratio) = (0.0, 0.0, 1.0);
        let mut points = vec![(entries, miss_ratio)];
        for (bin, reads) in self.reads_by_gap[..BINS - 1].iter().enumerate() {
            longer_reads -= reads;
            let next_gap = ((bin + 1) as f64 / BINS_PER_DOUBLING).exp2();
            let next_ratio = (longer_reads / self.recent_reads).clamp(0.0, 1.0);
            entries += (next_gap - gap) * (miss_ratio + next_ratio) / 2.0;
            (gap, miss_ratio) = (next_gap, next_ratio);
            points.push((entries, miss_ratio));
        }
        Curve(points)
    }
}

/// Points of a number of entries and a miss ratio, by rising number.
pub(crate) struct Curve(Vec<(f64, f64)>);

impl Curve {
    /// The share of reads that a cache of so many entries would save.
    pub fn saved_share(&self, entries: f64) -> f64 {
        let next = self.0.partition_point(|point| point.0 <= entries);
        let miss_ratio = match (self.0[..next].last(), self.0.get(next)) {
            (Some(low), Some(high)) => {
                low.1 + (high.1 - low.1) * (entries - low.0) / (high.0 - low.0)
            }
            (Some(last), None) => last.1,
            (None, _) => 1.0,
        };
        1.0 - miss_ratio
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_state_that_is_read_fast_has_a_thinner_sample_and_the_same_curve() {
        let run = |reads_per_survey: u64| {
            let (mut reuse, mut rng) = (ReuseSampler::default(), fastrand::Rng::with_seed(1));
            let hashes: Vec<_> = (0..25_000).map(|_| rng.u64(..)).collect();
            let mut saved_share = 0.0;
            for _ in 0..4_000_000 / reads_per_survey {
                (0..reads_per_survey).for_each(|_| reuse.note_read(hashes[rng.usize(..25_000)]));
                saved_share = reuse.survey(25_000).saved_share(12_500.0);
                reuse.resize(25_000);
            }
            assert!((saved_share - 0.5).abs() < 0.05, "{saved_share}");
            reuse.sample_bits
        };
        assert_eq!([10_000, 1_000_000].map(run), [3, 5]);
    }

    #[test]
    fn the_forecast_follows_a_new_working_set_within_a_fraction_of_a_pass() {
        const ENTRIES: u64 = 4_000_000;
        let (mut reuse, mut rng) = (ReuseSampler::default(), fastrand::Rng::with_seed(1));
        reuse.resize(ENTRIES);
        let mut forecast_after = |reads, keys| {
            reuse.forecast(ENTRIES / 10);
            for _ in 0..reads {
                reuse.note_read(fastrand::Rng::with_seed(rng.u64(..keys)).u64(..));
            }
            reuse.forecast(ENTRIES / 10)
        };
        let even = forecast_after(ENTRIES, ENTRIES);
        assert!((0.05..0.15).contains(&even), "{even}");
        let narrow = forecast_after(ENTRIES / 4, ENTRIES / 50);
        assert!(narrow > 0.9, "{narrow}");
    }
}
