//! What each of HotSpot's collector beans measures, told by its name.

use super::HeapLimits;

/// Shenandoah starts a cycle when this share of the heap is in use, and frees little more than it
/// takes to get back under that.
const SHENANDOAH_TRIGGER_SHARE: f64 = 0.85;

/// One notification of a collector bean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Collection<'a> {
    /// The bean's name.
    pub bean: &'a str,
    /// What the JVM gives as its reason.
    pub cause: &'a str,
    /// When it ended, on the collector's own clock.
    pub ended_ms: u64,
    /// How long it took.
    pub duration_ms: u64,
    /// The heap in use afterwards, or zero if the bean does not say.
    pub used_bytes: u64,
    /// An old object that had been dropped was found dead since the last notification.
    pub old_marked: bool,
    /// The heap has a pool for young objects and one for old ones.
    pub has_generations: bool,
}

impl Collection<'_> {
    pub(super) fn reach(self, limits: HeapLimits) -> Option<Reach> {
        let has_fallen_behind =
            self.used_bytes as i64 > limits.share(SHENANDOAH_TRIGGER_SHARE) || self.ends_a_stall();
        match reach(self.bean, self.has_generations).filter(|_| self.used_bytes > 0) {
            Some(Reach::Partial) if has_fallen_behind => Some(Reach::ConcurrentWhole),
            reach => reach,
        }
    }

    pub(super) fn pause_ms(self) -> u64 {
        if times_concurrent_work(self.bean) {
            0
        } else {
            self.duration_ms
        }
    }

    /// True if a program or a person asked for it, so that it is no sign of pressure.
    pub(super) fn was_requested(self) -> bool {
        ["System.gc", "Heap ", "Diagnostic", "JvmtiEnv"]
            .iter()
            .any(|start| self.cause.starts_with(start))
    }

    /// True for a concurrent cycle that threads had to wait for.
    pub(super) fn ends_a_stall(self) -> bool {
        times_concurrent_work(self.bean)
            && ["Allocation Stall", "Allocation Failure"].contains(&self.cause)
    }
}

/// What a collection by one bean reveals about live data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// Old garbage may remain, so usage afterwards is only an upper bound.
    Young,
    /// The collector freed what it needed and left the other garbage, so usage afterwards stays near
    /// its goal whatever is live. Only a cycle that misses the goal has freed all that it could.
    Partial,
    /// The whole heap was traced while the application ran, and may have made new garbage.
    ConcurrentWhole,
    /// The whole heap was collected in a pause. What remains is live.
    Whole,
}

/// Nothing for beans that time the pauses of a concurrent cycle: they carry no usable usage.
///
/// A bean that is not known is believed as if it had traced the whole heap. If it has not, state spills
/// too soon, where the opposite mistake would exhaust the heap.
fn reach(bean: &str, has_generations: bool) -> Option<Reach> {
    match bean {
        "G1 Old Generation" | "PS MarkSweep" | "MarkSweepCompact" => Some(Reach::Whole),
        "G1 Young Generation" | "PS Scavenge" | "Copy" | "ParNew" | "ZGC Minor Cycles" => {
            Some(Reach::Young)
        }
        // One bean counts the cycles of both generations.
        "Shenandoah Cycles" if has_generations => Some(Reach::Young),
        "Shenandoah Cycles" => Some(Reach::Partial),
        "G1 Concurrent GC" => None,
        _ if bean.ends_with("Pauses") => None,
        _ => Some(Reach::ConcurrentWhole),
    }
}

/// True if the bean's time passes while the application runs. "G1 Concurrent GC" is not such a
/// bean: in spite of its name, it counts pauses.
pub(super) fn times_concurrent_work(bean: &str) -> bool {
    matches!(bean, "ZGC" | "ConcurrentMarkSweep") || bean.ends_with("Cycles")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hotspot_bean_is_classified_and_others_are_believed() {
        assert_eq!(reach("Shenandoah Cycles", true), Some(Reach::Young));
        use Reach::{ConcurrentWhole, Partial, Whole, Young};
        for (bean, expected_reach, concurrent) in [
            ("Copy", Some(Young), false),
            ("MarkSweepCompact", Some(Whole), false),
            ("PS Scavenge", Some(Young), false),
            ("PS MarkSweep", Some(Whole), false),
            ("G1 Young Generation", Some(Young), false),
            ("G1 Old Generation", Some(Whole), false),
            ("G1 Concurrent GC", None, false),
            ("ZGC", Some(ConcurrentWhole), true),
            ("ZGC Pauses", None, false),
            ("ZGC Cycles", Some(ConcurrentWhole), true),
            ("ZGC Minor Pauses", None, false),
            ("ZGC Minor Cycles", Some(Young), true),
            ("ZGC Major Cycles", Some(ConcurrentWhole), true),
            ("ParNew", Some(Young), false),
            ("ConcurrentMarkSweep", Some(ConcurrentWhole), true),
            ("GPGC New", Some(ConcurrentWhole), false),
            ("Shenandoah Pauses", None, false),
            ("Shenandoah Cycles", Some(Partial), true),
        ] {
            assert_eq!(reach(bean, false), expected_reach, "{bean}");
            assert_eq!(times_concurrent_work(bean), concurrent, "{bean}");
        }
    }
}
