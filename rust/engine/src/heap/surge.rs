//! Fast growth of the heap that state does not explain.
//!
//! A marking would tell whether it is live, but too late: by then there must already be garbage for
//! it to find. So such growth is presumed live, and so is what the next moments will add. A job
//! whose growth turns out to be garbage is allowed that much from then on.

use super::HeapLimits;
use super::history::Moment;

/// Slower growth, as a share of the heap a second, can wait for a marking.
const SLOW_SHARE_PER_SECOND: f64 = 0.01;
/// Room is made for growth that goes on for this long, about the time from eviction to free space.
const LEAD_MS: f64 = 1500.0;
/// A jump, as after a failed evacuation, says nothing of what is to come.
const MAX_LEAD_SHARE: f64 = 0.15;
/// What was learnt about a job's garbage fades over about this long.
const HABIT_MEMORY_MS: f64 = 600_000.0;

pub(super) struct Surge {
    slow_bytes_per_ms: f64,
    max_lead_bytes: f64,
    /// How fast the job has been seen to fill the old generation with garbage.
    habit_bytes_per_ms: f64,
    last: Option<Reading>,
    /// Growth that only the last reading has shown. It may be survivors, or one large array.
    unconfirmed_bytes: f64,
    /// Growth that has been presumed live since `presumed_from_ms`.
    presumed_bytes: f64,
    presumed_from_ms: u64,
    lead_bytes: f64,
}

#[derive(Clone, Copy)]
struct Reading {
    at_ms: u64,
    /// The usage, less all that state has ever put on the heap.
    unexplained_bytes: i64,
}

impl Surge {
    pub fn new(limits: HeapLimits) -> Self {
        Self {
            slow_bytes_per_ms: limits.share(SLOW_SHARE_PER_SECOND) as f64 / 1000.0,
            max_lead_bytes: limits.share(MAX_LEAD_SHARE) as f64,
            habit_bytes_per_ms: 0.0,
            last: None,
            unconfirmed_bytes: 0.0,
            presumed_bytes: 0.0,
            presumed_from_ms: 0,
            lead_bytes: 0.0,
        }
    }

    /// Takes the usage after a young collection, and returns the growth to presume live.
    pub fn collected(&mut self, used_bytes: u64, moment: Moment) -> i64 {
        let reading = Reading {
            at_ms: moment.at_ms,
            unexplained_bytes: used_bytes as i64
                - (moment.state_bytes + moment.dropped_bytes) as i64,
        };
        let Some(last) = self.last.replace(reading) else {
            return 0;
        };
        let elapsed_ms = reading.at_ms.saturating_sub(last.at_ms) as f64;
        self.lead_bytes *= (-elapsed_ms / LEAD_MS).exp();
        self.habit_bytes_per_ms *= (-elapsed_ms / HABIT_MEMORY_MS).exp();
        let allowed_bytes = (self.slow_bytes_per_ms + self.habit_bytes_per_ms) * elapsed_ms;
        let grown_bytes = (reading.unexplained_bytes - last.unexplained_bytes) as f64;
        let standing_bytes = (self.unconfirmed_bytes + grown_bytes - allowed_bytes).max(0.0);
        let confirmed_bytes = standing_bytes.min(self.unconfirmed_bytes);
        self.unconfirmed_bytes = standing_bytes - confirmed_bytes;
        if self.presumed_bytes == 0.0 {
            self.presumed_from_ms = last.at_ms;
        }
        self.presumed_bytes += confirmed_bytes;
        self.lead_bytes = (self.lead_bytes + confirmed_bytes).min(self.max_lead_bytes);
        confirmed_bytes as i64
    }

    /// Says that a reading has shown this much less live data than was thought.
    pub fn refuted(&mut self, bytes: i64, at_ms: u64) {
        let wrong_bytes = (bytes as f64).min(self.presumed_bytes);
        let elapsed_ms = (at_ms.saturating_sub(self.presumed_from_ms) as f64).max(LEAD_MS);
        self.presumed_bytes -= wrong_bytes;
        self.lead_bytes = (self.lead_bytes - wrong_bytes).max(0.0);
        self.habit_bytes_per_ms += wrong_bytes / elapsed_ms;
    }

    /// Says that the old generation has been looked at, so that nothing is a presumption any more.
    pub fn settled(&mut self) {
        self.presumed_bytes = 0.0;
    }

    /// The growth to expect before room could be made for it.
    pub fn lead_bytes(&self, now_ms: u64) -> i64 {
        let read_at_ms = self.last.map_or(now_ms, |last| last.at_ms);
        (self.lead_bytes * (-(now_ms.saturating_sub(read_at_ms) as f64) / LEAD_MS).exp()) as i64
    }
}
