//! An estimate of live heap, from readings that mostly include garbage.
//!
//! Hot state is counted by its owners, so the readings have to supply only the *non-state heap*: the
//! job's other objects, and whatever error the count has. Any reading is an upper bound and can
//! lower it. Only a reading that old garbage cannot explain may raise it.

use super::collector::Reach;

/// G1 collects old regions from the second collection after a marking, in up to eight more.
const MIN_READINGS_AFTER_MARKING: u32 = 3;
const MAX_READINGS_AFTER_MARKING: u32 = 10;

pub(super) struct LiveHeap {
    /// Negative if hot state is counted too high.
    non_state_bytes: i64,
    /// How much hot state there was when the non-state heap was measured.
    non_state_at_hot_bytes: u64,
    /// The most hot state since the last marking ended. What has left the heap since then may
    /// still lie in it as garbage, so it is credited.
    peak_hot_bytes: u64,
    reclaim: Option<Reclaim>,
}

/// The collections that follow a marking and free what it found.
struct Reclaim {
    credited_hot_bytes: u64,
    readings: u32,
    lowest_used_bytes: u64,
    lowest_non_state_bytes: i64,
}

impl LiveHeap {
    pub fn new(non_state_bytes: u64) -> Self {
        Self {
            non_state_bytes: non_state_bytes as i64,
            non_state_at_hot_bytes: 0,
            peak_hot_bytes: 0,
            reclaim: None,
        }
    }

    /// The live heap that is not hot state, when there are `hot_bytes` of that.
    pub fn non_state_bytes(&self, hot_bytes: u64) -> i64 {
        if self.non_state_bytes < 0 && hot_bytes < self.non_state_at_hot_bytes {
            // An overcount leaves together with the state that was overcounted.
            (self.non_state_bytes as f64 * hot_bytes as f64 / self.non_state_at_hot_bytes as f64)
                as i64
        } else {
            self.non_state_bytes
        }
    }

    pub fn note_hot(&mut self, hot_bytes: u64) {
        self.peak_hot_bytes = self.peak_hot_bytes.max(hot_bytes);
    }

    /// Takes a reading that may hold any amount of garbage, and returns by how much the non-state
    /// heap fell.
    pub fn at_most(&mut self, used_bytes: u64, hot_bytes: u64) -> i64 {
        let non_state_bytes = used_bytes as i64 - hot_bytes as i64;
        let fall_bytes = (self.non_state_bytes(hot_bytes) - non_state_bytes).max(0);
        if fall_bytes > 0 {
            self.set_non_state(non_state_bytes, hot_bytes);
        }
        fall_bytes
    }

    /// Takes growth as live before any reading has shown that it is.
    pub fn presume(&mut self, bytes: i64, hot_bytes: u64) {
        self.raise_non_state(self.non_state_bytes(hot_bytes) + bytes, hot_bytes);
    }

    /// Takes `used_bytes` as live, except for hot state that has left since the last marking.
    pub fn at_least(&mut self, used_bytes: u64, hot_bytes: u64) {
        self.raise_non_state(used_bytes as i64 - self.peak_hot_bytes as i64, hot_bytes);
    }

    /// Takes the usage after a collection. `old_marked` says that a marking of the old generation
    /// has ended since the last one. Returns true if the old generation has now been accounted for.
    pub fn collected(
        &mut self,
        reach: Reach,
        old_marked: bool,
        used_bytes: u64,
        hot_bytes: u64,
    ) -> bool {
        match reach {
            Reach::Whole => self.set_non_state(used_bytes as i64 - hot_bytes as i64, hot_bytes),
            Reach::ConcurrentWhole => self.at_least(used_bytes, hot_bytes),
            Reach::Partial => return false,
            Reach::Young => return self.follow_reclaim(old_marked, used_bytes, hot_bytes),
        }
        self.peak_hot_bytes = hot_bytes;
        self.reclaim = None;
        true
    }

    /// After a marking, believes the lowest usage once it has stopped falling.
    fn follow_reclaim(&mut self, old_marked: bool, used_bytes: u64, hot_bytes: u64) -> bool {
        if old_marked && self.reclaim.is_none() {
            self.reclaim = Some(Reclaim {
                credited_hot_bytes: std::mem::replace(&mut self.peak_hot_bytes, hot_bytes),
                readings: 0,
                lowest_used_bytes: u64::MAX,
                lowest_non_state_bytes: i64::MAX,
            });
        }
        let Some(reclaim) = &mut self.reclaim else {
            return false;
        };
        let credited_bytes = reclaim.credited_hot_bytes.max(self.peak_hot_bytes);
        let falling = used_bytes < reclaim.lowest_used_bytes;
        reclaim.readings += 1;
        reclaim.lowest_used_bytes = reclaim.lowest_used_bytes.min(used_bytes);
        reclaim.lowest_non_state_bytes = reclaim
            .lowest_non_state_bytes
            .min(used_bytes as i64 - credited_bytes as i64);
        let enough = if falling {
            MAX_READINGS_AFTER_MARKING
        } else {
            MIN_READINGS_AFTER_MARKING
        };
        if reclaim.readings >= enough {
            let non_state_bytes = reclaim.lowest_non_state_bytes;
            self.reclaim = None;
            self.raise_non_state(non_state_bytes, hot_bytes);
        }
        self.reclaim.is_none()
    }

    fn raise_non_state(&mut self, non_state_bytes: i64, hot_bytes: u64) {
        if non_state_bytes > self.non_state_bytes(hot_bytes) {
            self.set_non_state(non_state_bytes, hot_bytes);
        }
    }

    fn set_non_state(&mut self, non_state_bytes: i64, hot_bytes: u64) {
        self.non_state_bytes = non_state_bytes;
        self.non_state_at_hot_bytes = hot_bytes;
    }
}
