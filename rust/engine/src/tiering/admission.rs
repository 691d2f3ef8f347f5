//! Which spilled entries have proved hotter than the hot entry that they would replace.
//!
//! A hot table with room for `n` entries has some that go unused for `n` accesses or more. A spilled entry
//! that returns twice in a row within an eighth of that is the better tenant. Under uniform
//! access this almost never happens, so the hot table stays as it is and makes no old garbage.
//!
//! This needs a table of its own. [`ReuseSampler`](super::ReuseSampler) follows a few thousand
//! entries for a long time, and knows nothing of the others. Admission must answer for every entry,
//! but remembers each only briefly.

const SLOTS: usize = 1 << 15;
const RETURNS_TO_ADMIT: u8 = 2;
/// Even an empty hot table takes entries that return this soon.
const MIN_WINDOW_ACCESSES: u64 = 2048;

#[derive(Clone, Copy, Default)]
struct Sighting {
    at_read: u32,
    fingerprint: u16,
    returns: u8,
}

#[derive(Default)]
pub(super) struct Admission {
    /// The last key seen under each hash. Allocated by the first read.
    sightings: Vec<Sighting>,
    /// The clock: it counts reads of the store, and wraps.
    reads: u32,
    reads_at_last_report: u32,
    window_reads: u32,
}

impl Admission {
    /// Sizes the window, given how many accesses to either tier there were since the last call.
    pub fn open(&mut self, room_entries: u64, accesses: u64) {
        let reads = self.reads.wrapping_sub(self.reads_at_last_report);
        self.reads_at_last_report = self.reads;
        if reads > 0 {
            let window_accesses = (room_entries / 8).max(MIN_WINDOW_ACCESSES);
            let reads_per_access = (f64::from(reads) / accesses.max(1) as f64).min(1.0);
            self.window_reads = (window_accesses as f64 * reads_per_access).ceil() as u32;
        }
    }

    /// Admits nothing until it is opened again.
    pub fn close(&mut self) {
        self.window_reads = 0;
    }

    /// Notes a read of the store, and tells whether that entry should be hot.
    #[inline]
    pub fn proves_hot(&mut self, entry_hash: u64) -> bool {
        self.reads = self.reads.wrapping_add(1);
        if self.window_reads == 0 {
            return false;
        }
        if self.sightings.is_empty() {
            self.sightings.resize(SLOTS, Sighting::default());
        }
        let last = &mut self.sightings[entry_hash as usize % SLOTS];
        // Never zero, which an unused slot has.
        let fingerprint = (entry_hash >> 16) as u16 | 1;
        let returned = last.fingerprint == fingerprint
            && self.reads.wrapping_sub(last.at_read) <= self.window_reads;
        *last = Sighting {
            at_read: self.reads,
            fingerprint,
            returns: if returned {
                last.returns.saturating_add(1)
            } else {
                0
            },
        };
        last.returns >= RETURNS_TO_ADMIT
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// The keys that a million reads get admitted beside a hot table of a million entries.
    fn admitted(mut next_key: impl FnMut(&mut fastrand::Rng) -> u64) -> HashSet<u64> {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut admission = Admission::default();
        let mut admitted = HashSet::new();
        for access in 0..1_000_000 {
            if access % 4096 == 0 {
                admission.open(1_000_000, 4096);
            }
            let key = next_key(&mut rng);
            let hash = fastrand::Rng::with_seed(key).u64(..);
            if !admitted.contains(&key) && admission.proves_hot(hash) {
                admitted.insert(key);
            }
        }
        admitted
    }

    #[test]
    fn uniform_access_admits_almost_nothing() {
        assert!(admitted(|rng| rng.u64(..10_000_000)).len() < 100);
    }

    #[test]
    fn a_busy_set_of_keys_is_admitted_and_the_others_are_not() {
        let admitted = admitted(|rng| {
            if rng.bool() {
                rng.u64(..10_000)
            } else {
                rng.u64(..10_000_000)
            }
        });
        let busy = admitted.iter().filter(|&&key| key < 10_000).count();
        assert!(
            busy > 9_900 && admitted.len() - busy < 100,
            "{busy} of {}",
            admitted.len()
        );
    }

    #[test]
    fn nothing_is_admitted_while_closed() {
        let mut admission = Admission::default();
        admission.proves_hot(1);
        admission.open(1000, 1);
        assert_eq!(
            [7; 3].map(|hash| admission.proves_hot(hash)),
            [false, false, true]
        );
        admission.close();
        assert!(!admission.proves_hot(7));
    }
}
