//! What state took at the moment of a collection.
//!
//! The JVM announces a collection late, by hundreds of milliseconds on a busy machine. State that
//! has grown meanwhile would make the reading look like an overcount, and raise the budget.

use std::collections::VecDeque;

const RESOLUTION_MS: u64 = 2;
const MAX_MOMENTS: usize = 4096;

#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    pub at_ms: u64,
    pub state_bytes: u64,
    /// All that state has ever let go of.
    pub dropped_bytes: u64,
}

pub(super) struct History {
    moments: VecDeque<Moment>,
    /// From the collector's clock to ours: the shortest delay that has been seen.
    offset_ms: i64,
}

impl History {
    pub fn new() -> Self {
        Self {
            moments: VecDeque::from([Moment::default()]),
            offset_ms: i64::MAX,
        }
    }

    pub fn note(&mut self, moment: Moment) {
        self.moments
            .pop_back_if(|last| last.at_ms / RESOLUTION_MS == moment.at_ms / RESOLUTION_MS);
        if self.moments.len() == MAX_MOMENTS {
            self.moments.pop_front();
        }
        self.moments.push_back(moment);
    }

    /// The moment at `ended_ms` on the collector's clock, given that it was announced at `now_ms`.
    pub fn at(&mut self, ended_ms: u64, now_ms: u64) -> Moment {
        self.offset_ms = self.offset_ms.min(now_ms as i64 - ended_ms as i64);
        let at_ms = ended_ms.saturating_add_signed(self.offset_ms);
        let earlier = self.moments.partition_point(|it| it.at_ms <= at_ms);
        Moment {
            at_ms,
            ..self.moments[earlier.saturating_sub(1)]
        }
    }
}
