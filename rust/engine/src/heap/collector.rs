//! What each of HotSpot's collector beans measures, told by its name.

/// What a collection by one bean reveals about live data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// Old garbage may remain, so usage afterwards is only an upper bound.
    Young,
    /// The whole heap was traced while the application ran, and may have made new garbage.
    ConcurrentWhole,
    /// The whole heap was collected in a pause. What remains is live.
    Whole,
}

/// Nothing for beans that time the pauses of a concurrent cycle: they carry no usable usage.
pub(super) fn reach(bean: &str) -> Option<Reach> {
    match bean {
        "G1 Old Generation" | "PS MarkSweep" | "MarkSweepCompact" => Some(Reach::Whole),
        "G1 Concurrent GC" => None,
        _ if bean.ends_with("Pauses") => None,
        _ if times_concurrent_work(bean) && !bean.contains("Minor") => Some(Reach::ConcurrentWhole),
        _ => Some(Reach::Young),
    }
}

/// True if the bean's time passes while the application runs. "G1 Concurrent GC" is not such a
/// bean: in spite of its name, it counts pauses.
pub(super) fn times_concurrent_work(bean: &str) -> bool {
    bean == "ZGC" || bean.ends_with("Cycles")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hotspot_bean_is_classified() {
        use Reach::{ConcurrentWhole, Whole, Young};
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
            ("Shenandoah Pauses", None, false),
            ("Shenandoah Cycles", Some(ConcurrentWhole), true),
        ] {
            assert_eq!(reach(bean), expected_reach, "{bean}");
            assert_eq!(times_concurrent_work(bean), concurrent, "{bean}");
        }
    }
}
