//! Fast growth of the heap that state does not explain.
//!
//! A marking would tell whether it is live, but too late: by then there must already be garbage for
//! it to find. So such growth is presumed live, and so is what the next moments will add. A job
//! whose growth turns out to be garbage is allowed that much for a while.

use super::HeapLimits;
use super::history::Moment;

/// Slower growth, as a share of the heap a second, can wait for a marking.
const SLOW_SHARE_PER_SECOND: f64 = 0.01;
/// Room is made for growth that goes on for this long, about the time from eviction to free space.
const LEAD_MS: f64 = 3000.0;
/// The rate of growth is a mean over about this long.
const RATE_MEMORY_MS: f64 = 1000.0;
/// A jump, as after a failed evacuation, says nothing of what is to come.
const MAX_LEAD_SHARE: f64 = 0.2;
/// Above this usage there is no time to wait for a second reading.
const ALARM_SHARE: f64 = 0.77;
/// What was learnt about a job's garbage fades over about this long.
const HABIT_MEMORY_MS: f64 = 600_000.0;

/// Readings differ by about this share of the heap for no reason.
const NOISE_SHARE: f64 = 0.01;
const CHURN_MEMORY_MS: f64 = 10_000.0;
/// Churn may leave this much more garbage than it used to.
const SURVIVAL_MARGIN: f64 = 1.5;

pub(super) struct UnexplainedGrowth {
    slow_bytes_per_ms: f64,
    max_lead_bytes: f64,
    alarm_bytes: u64,
    noise_bytes: f64,
    /// How fast the job has been seen to fill the old generation with garbage.
    habit_bytes_per_ms: f64,
    learnt_at_ms: u64,
    /// The last reading, and the usage at it.
    last: Option<(Moment, u64)>,
    /// What state has lately replaced or removed, and how much of that stayed in the heap. The
    /// remainder died young, and explains nothing.
    churned_bytes: f64,
    survived_bytes: f64,
    /// Growth that only the last reading has shown. It may be survivors, or one large array.
    unconfirmed_bytes: f64,
    /// Growth that has been presumed live since `presumed_from_ms`.
    presumed_bytes: f64,
    presumed_from_ms: u64,
    lead_bytes: f64,
}

impl UnexplainedGrowth {
    pub fn new(limits: HeapLimits) -> Self {
        let noise_bytes = limits.share(NOISE_SHARE) as f64;
        Self {
            slow_bytes_per_ms: limits.share(SLOW_SHARE_PER_SECOND) as f64 / 1000.0,
            max_lead_bytes: limits.share(MAX_LEAD_SHARE) as f64,
            alarm_bytes: limits.share(ALARM_SHARE) as u64,
            habit_bytes_per_ms: 0.0,
            learnt_at_ms: 0,
            last: None,
            // Until readings tell, all of it stays.
            churned_bytes: noise_bytes,
            survived_bytes: noise_bytes,
            noise_bytes,
            unconfirmed_bytes: 0.0,
            presumed_bytes: 0.0,
            presumed_from_ms: 0,
            lead_bytes: 0.0,
        }
    }

    /// Takes the usage after a young collection, and returns the growth to presume live. Only
    /// growth in a `crowded` heap is expected to go on: below that, there is time to see if it does.
    pub fn collected(&mut self, used_bytes: u64, moment: Moment, crowded: bool) -> i64 {
        let Some((last, last_used_bytes)) = self.last.replace((moment, used_bytes)) else {
            return 0;
        };
        let elapsed_ms = moment.at_ms.saturating_sub(last.at_ms) as f64;
        self.lead_bytes *= (-elapsed_ms / RATE_MEMORY_MS).exp();
        self.habit_bytes_per_ms *= (-elapsed_ms / HABIT_MEMORY_MS).exp();
        let allowed_bytes = (self.slow_bytes_per_ms + self.habit_bytes_per_ms) * elapsed_ms;
        let added_bytes = moment.state_bytes.saturating_sub(last.state_bytes);
        let evicted_bytes = last.state_bytes.saturating_sub(moment.state_bytes);
        let churned_bytes = moment
            .dropped_bytes
            .saturating_sub(last.dropped_bytes + evicted_bytes);
        let risen_bytes = used_bytes as f64 - (last_used_bytes + added_bytes) as f64;
        let survival = SURVIVAL_MARGIN * self.survived_bytes / self.churned_bytes.max(1.0);
        let grown_bytes = risen_bytes - churned_bytes as f64 * survival.clamp(0.0, 1.0);
        let suspect_bytes = (self.unconfirmed_bytes + grown_bytes - allowed_bytes).max(0.0);
        let confirmed_bytes =
            (suspect_bytes.min(self.unconfirmed_bytes) - self.noise_bytes).max(0.0);
        self.unconfirmed_bytes = suspect_bytes - confirmed_bytes;
        self.learn_survival(
            churned_bytes as f64,
            risen_bytes - confirmed_bytes,
            elapsed_ms,
        );
        if self.presumed_bytes == 0.0 {
            self.presumed_from_ms = last.at_ms;
        }
        self.presumed_bytes += confirmed_bytes;
        if crowded {
            self.lead_bytes = (self.lead_bytes + confirmed_bytes * LEAD_MS / RATE_MEMORY_MS)
                .min(self.max_lead_bytes);
        }
        confirmed_bytes as i64
    }

    fn learn_survival(&mut self, churned_bytes: f64, risen_bytes: f64, elapsed_ms: f64) {
        // A larger fall is old garbage being collected, which says nothing of the new.
        if risen_bytes > -self.noise_bytes && churned_bytes > 0.0 {
            let kept = (-elapsed_ms / CHURN_MEMORY_MS).exp();
            self.churned_bytes = kept * self.churned_bytes + churned_bytes;
            self.survived_bytes = kept * self.survived_bytes + risen_bytes;
        }
    }

    /// Says that a reading has shown this much less live data than was thought, and returns how
    /// much of that had only been presumed.
    pub fn refuted(&mut self, bytes: i64, at_ms: u64) -> i64 {
        let wrong_bytes = (bytes as f64).min(self.presumed_bytes);
        let elapsed_ms = (at_ms.saturating_sub(self.presumed_from_ms) as f64).max(RATE_MEMORY_MS);
        self.presumed_bytes -= wrong_bytes;
        self.lead_bytes = (self.lead_bytes - wrong_bytes).max(0.0);
        if wrong_bytes > 0.0 {
            // One mishap must not blind the next minutes, so a habit takes many to learn.
            let since_ms = at_ms.saturating_sub(std::mem::replace(&mut self.learnt_at_ms, at_ms));
            let most = self.slow_bytes_per_ms * (since_ms as f64 / LEAD_MS).min(1.0);
            self.habit_bytes_per_ms += (wrong_bytes / elapsed_ms).min(most);
        }
        wrong_bytes as i64
    }

    /// Says that the old generation has been looked at, so that nothing is a presumption any more.
    pub fn settled(&mut self) {
        self.presumed_bytes = 0.0;
    }

    /// The growth to expect before room could be made for it.
    pub fn lead_bytes(&self, now_ms: u64) -> i64 {
        let read_at_ms = self.last.map_or(now_ms, |(last, _)| last.at_ms);
        let mut lead_bytes = self.lead_bytes;
        if self
            .last
            .is_some_and(|(_, used_bytes)| used_bytes > self.alarm_bytes)
        {
            lead_bytes +=
                (self.unconfirmed_bytes - self.noise_bytes).max(0.0) * LEAD_MS / RATE_MEMORY_MS;
        }
        (lead_bytes.min(self.max_lead_bytes)
            * (-(now_ms.saturating_sub(read_at_ms) as f64) / RATE_MEMORY_MS).exp()) as i64
    }
}
