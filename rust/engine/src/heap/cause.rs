use std::fmt;

/// Why the budget is as low as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// More state would take live data over the spill threshold.
    HeapUsage {
        /// The threshold.
        spill_share: f64,
    },
    /// Collections took too long on average.
    GcTime {
        /// The mean pause that was measured.
        pause_ms: u64,
        /// The threshold.
        threshold_ms: u64,
    },
    /// One collection took too long.
    LongPause {
        /// Its length.
        pause_ms: u64,
    },
    /// Pauses vary so much that one of them is likely to take too long.
    ErraticPauses,
    /// Too much of the time went to pauses.
    PauseShare {
        /// How much.
        percent: u64,
    },
    /// The collector ran out of room, and stopped threads or fell back to full collections.
    Stall,
    /// G1 never moves large objects, so they need more room. State has many, or G1 keeps collecting
    /// to place them.
    LargeObjects,
}

impl Cause {
    /// Its number in the `heapBudgetCause` metric, which is public.
    pub fn code(self) -> u64 {
        match self {
            Self::HeapUsage { .. } => 0,
            Self::GcTime { .. } => 1,
            Self::LongPause { .. } => 2,
            Self::ErraticPauses => 3,
            Self::PauseShare { .. } => 4,
            Self::Stall => 5,
            Self::LargeObjects => 6,
        }
    }

    /// Its value in the `heapBudgetReason` metric, which is public too.
    pub fn word(self) -> &'static str {
        match self {
            Self::HeapUsage { .. } => "heap usage",
            Self::GcTime { .. } => "mean GC time",
            Self::LongPause { .. } => "a long GC pause",
            Self::ErraticPauses => "erratic GC pauses",
            Self::PauseShare { .. } => "time in GC pauses",
            Self::Stall => "a collector that fell behind",
            Self::LargeObjects => "large objects",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HeapUsage { spill_share } => {
                write!(
                    out,
                    "live heap reached heap-usage.spill-threshold ({spill_share})"
                )
            }
            Self::GcTime {
                pause_ms,
                threshold_ms,
            } => write!(
                out,
                "mean GC time of {pause_ms} ms is above gc-time.threshold ({threshold_ms} ms)"
            ),
            Self::LongPause { pause_ms } => {
                write!(
                    out,
                    "a GC pause of {pause_ms} ms is above gc-time.threshold"
                )
            }
            Self::ErraticPauses => {
                write!(out, "GC pauses swing widely, and near gc-time.threshold")
            }
            Self::PauseShare { percent } => write!(out, "GC pauses take {percent}% of the time"),
            Self::LargeObjects => write!(out, "large objects need free space in one piece"),
            Self::Stall => write!(out, "the collector cannot keep up with allocation"),
        }
    }
}
