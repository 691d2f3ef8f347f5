//! How much heap a backend's hot tables should take, when most of its state has to spill anyway.
//!
//! A full heap is not free: the collector marks it without end, and has a small eden. That costs
//! more than a few hits save. So hot tables get all the heap in their *reach* only if they would
//! then serve most accesses. Otherwise they shrink, and the busiest entries stay.

/// Hot tables that would serve this share of the accesses get all of their reach.
const UNLIMITED_HIT_SHARE: f64 = 0.6;

/// So do those that could hold this share of the state.
const UNLIMITED_STATE_SHARE: f64 = 0.25;

/// Once they have shrunk they need this share, because that changes the estimate of the state.
/// Not so if their reach has grown by as much: a passing cut of the budget must not limit them for good.
const UNLIMITED_AGAIN_STATE_SHARE: f64 = 0.4;

const LEAST_SHARE: f64 = 1.0 / 16.0;

/// The share of hits is a mean over this many lookups, or one for each entry in reach.
const MIN_MEMORY_LOOKUPS: f64 = 200_000.0;

pub(super) struct HotSizeLimit {
    /// The share of lookups that the hot tables would serve if they filled their reach.
    hit_share: f64,
    /// While they are limited, the least reach that they have had since.
    limited_at_bytes: Option<u64>,
}

impl Default for HotSizeLimit {
    fn default() -> Self {
        Self {
            hit_share: 1.0,
            limited_at_bytes: None,
        }
    }
}

impl HotSizeLimit {
    /// Notes some lookups, and how many of them full hot tables would probably have served.
    pub fn note(&mut self, lookups: u64, hits: f64, reach_entries: u64) {
        let memory = (reach_entries as f64).max(MIN_MEMORY_LOOKUPS);
        self.hit_share = ((self.hit_share * memory + hits) / (memory + lookups as f64)).min(1.0);
    }

    pub fn is_limiting(&self) -> bool {
        self.limited_at_bytes.is_some()
    }

    /// The most that the hot tables should take.
    pub fn limit_bytes(&mut self, reach_bytes: u64, state_bytes: u64) -> u64 {
        let share = (self.hit_share / UNLIMITED_HIT_SHARE).powi(2);
        let has_regained = |least: u64| {
            reach_bytes as f64 * UNLIMITED_STATE_SHARE > least as f64 * UNLIMITED_AGAIN_STATE_SHARE
        };
        let state_share = if self
            .limited_at_bytes
            .is_some_and(|least| !has_regained(least))
        {
            UNLIMITED_AGAIN_STATE_SHARE
        } else {
            UNLIMITED_STATE_SHARE
        };
        let is_limited = share < 1.0 && (reach_bytes as f64) < state_share * state_bytes as f64;
        let least_bytes = self.limited_at_bytes.unwrap_or(u64::MAX).min(reach_bytes);
        self.limited_at_bytes = is_limited.then_some(least_bytes);
        if !is_limited {
            return u64::MAX;
        }
        (reach_bytes as f64 * share.max(LEAST_SHARE)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passing_cut_of_the_budget_limits_only_while_it_lasts() {
        let mut limit = HotSizeLimit::default();
        limit.note(10_000_000, 1_000_000.0, 0);
        let mut is_limited = |reach, state| limit.limit_bytes(reach, state) < u64::MAX;
        assert_eq!(
            [35, 15, 35].map(|reach| is_limited(reach, 100)),
            [false, true, false]
        );
        // State that has grown past the share stays limited while its estimate wavers.
        assert_eq!(
            [150, 100, 80].map(|state| is_limited(35, state)),
            [true, true, false]
        );
    }
}
