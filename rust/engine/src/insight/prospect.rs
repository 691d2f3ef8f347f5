//! How much more heap would raise the hit rate to a target.

use crate::tiering::Curve;

/// The hit rates that advice is given for.
pub const HIT_TARGETS: [f64; 3] = [0.9, 0.97, 1.0];

/// What more heap could do for one backend.
pub(super) struct Prospect {
    pub hit_rate: f64,
    pub curve: Curve,
    /// The share of misses that the curve has seen, as reads of the store.
    pub read_share: f64,
    pub spilled_entries: u64,
    /// What those would take on the heap.
    pub spilled_heap_bytes: f64,
    /// What the backend could have of the budget, and does not use.
    pub spare_bytes: u64,
    /// The share of added heap that state could take.
    pub usable_share: f64,
}

impl Prospect {
    /// A target of 1 asks for all state on the heap, idle state too.
    pub fn extra_heap_bytes(&self, target: f64) -> u64 {
        let loaded_share = if target >= 1.0 {
            1.0
        } else if target <= self.hit_rate {
            0.0
        } else {
            self.share_to_load((target - self.hit_rate) / (1.0 - self.hit_rate))
        };
        let missing_bytes = loaded_share * self.spilled_heap_bytes - self.spare_bytes as f64;
        (missing_bytes / self.usable_share) as u64
    }

    fn share_to_load(&self, wanted_saving: f64) -> f64 {
        let (mut too_little, mut enough) = (0.0, 1.0);
        for _ in 0..20 {
            let share = (too_little + enough) / 2.0;
            if self.saving(share) < wanted_saving {
                too_little = share;
            } else {
                enough = share;
            }
        }
        enough
    }

    /// The share of misses that is saved with this share of the spilled entries on the heap. Hot
    /// tables do not churn, so they save at least their share even of a scan.
    fn saving(&self, share: f64) -> f64 {
        let of_reads = self.curve.saved_share(share * self.spilled_entries as f64);
        share + self.read_share * (of_reads - share).max(0.0)
    }
}
