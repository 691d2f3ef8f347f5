//! How many reads of the store a larger hot table would save.
//!
//! With room for `n` more entries, about those reads would be hits that come within `n` reads of
//! their entry's last one. A sample of the entries is followed, small enough to be remembered
//! for that long.

const SLOTS: usize = 1 << 13;

/// The share is a mean over about this many reads of the sample.
const MEMORY_READS: f64 = 1024.0;

#[derive(Clone, Copy, Default)]
struct LastRead {
    fingerprint: u32,
    at_read: u32,
}

#[derive(Default)]
pub(super) struct Forecast {
    /// Allocated by the first read.
    sample: Vec<LastRead>,
    /// An entry is in the sample if its hash has none of these bits.
    skipped_bits: u64,
    /// The clock: it counts reads of the store, and wraps.
    reads: u32,
    more_entries: u64,
    saved_share: f64,
}

impl Forecast {
    /// The share of recent reads that would have been hits.
    pub fn saved_share(&self) -> f64 {
        self.saved_share
    }

    /// Says how many more entries there is room for, and how many that would be in all.
    pub fn aim(&mut self, more_entries: u64, all_entries: u64) {
        let entries_per_sampled = (all_entries / (SLOTS as u64 / 4)).next_power_of_two();
        self.skipped_bits = (entries_per_sampled - 1) << SLOTS.ilog2();
        self.more_entries = more_entries;
    }

    #[inline]
    pub fn note_read(&mut self, entry_hash: u64) {
        self.reads = self.reads.wrapping_add(1);
        if entry_hash & self.skipped_bits != 0 {
            return;
        }
        self.sample.resize(SLOTS, LastRead::default());
        let now = LastRead {
            // Never zero, which an unused slot has.
            fingerprint: (entry_hash >> 32) as u32 | 1,
            at_read: self.reads,
        };
        let last = std::mem::replace(&mut self.sample[entry_hash as usize % SLOTS], now);
        let is_saved = last.fingerprint == now.fingerprint
            && u64::from(now.at_read.wrapping_sub(last.at_read)) <= self.more_entries;
        self.saved_share += (f64::from(is_saved) - self.saved_share) / MEMORY_READS;
    }
}
