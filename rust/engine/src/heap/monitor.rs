//! The periodic heap check.

use super::collector::times_concurrent_work;

/// One collector bean's totals since the JVM started.
#[derive(Clone, Debug)]
pub struct CollectorReading {
    /// The bean's name.
    pub name: String,
    /// How many collections it has counted.
    pub count: u64,
    /// How long they took together.
    pub time_ms: u64,
}

/// The result of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapStatus {
    /// When the readings were taken, in milliseconds since the Unix epoch.
    pub timestamp_ms: u64,
    /// Rises by one with each check, from 1.
    pub id: u64,
    /// The heap in use, garbage included.
    pub used_bytes: u64,
    /// The heap's largest size.
    pub max_bytes: u64,
    /// The mean time of a collection since the last check that saw one, over all beans.
    pub gc_time_ms: u64,
    /// The same over the beans that time pauses. This is what the GC-time trigger compares.
    pub pause_time_ms: u64,
}

/// Turns readings of the JVM's beans into results. It decides nothing.
#[derive(Default)]
pub struct HeapMonitor {
    last_id: u64,
    all: MeanTime,
    pauses: MeanTime,
}

impl HeapMonitor {
    /// Makes the next result.
    pub fn check(
        &mut self,
        timestamp_ms: u64,
        used_bytes: u64,
        max_bytes: u64,
        collectors: &[CollectorReading],
    ) -> HeapStatus {
        self.last_id += 1;
        let pause_beans = collectors
            .iter()
            .filter(|bean| !times_concurrent_work(&bean.name));
        let status = HeapStatus {
            timestamp_ms,
            id: self.last_id,
            used_bytes,
            max_bytes,
            gc_time_ms: self.all.since_last(collectors.iter()),
            pause_time_ms: self.pauses.since_last(pause_beans),
        };
        log::debug!(
            "Heap check {}: timestamp {timestamp_ms}, {used_bytes} of {max_bytes} bytes used, GC \
             time {} ms (pauses alone {} ms)",
            status.id,
            status.gc_time_ms,
            status.pause_time_ms
        );
        status
    }
}

#[derive(Default)]
struct MeanTime {
    last_count: u64,
    last_time_ms: u64,
}

impl MeanTime {
    /// Zero if the count has not moved. Nothing is remembered then, so that time which a bean
    /// reports ahead of its count is not lost.
    fn since_last<'a>(&mut self, beans: impl Iterator<Item = &'a CollectorReading>) -> u64 {
        let (count, time_ms) = beans.fold((0, 0), |(count, time_ms), bean| {
            (count + bean.count, time_ms + bean.time_ms)
        });
        if count <= self.last_count {
            return 0;
        }
        let mean_ms = time_ms.saturating_sub(self.last_time_ms) / (count - self.last_count);
        (self.last_count, self.last_time_ms) = (count, time_ms);
        mean_ms
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(monitor: &mut HeapMonitor, beans: &[(&str, u64, u64)]) -> HeapStatus {
        let reading = |&(name, count, time_ms): &(&str, u64, u64)| CollectorReading {
            name: name.to_owned(),
            count,
            time_ms,
        };
        monitor.check(5, 60, 100, &beans.iter().map(reading).collect::<Vec<_>>())
    }

    #[test]
    fn gc_time_is_the_whole_mean_since_the_count_last_moved() {
        let mut monitor = HeapMonitor::default();
        let mut gc_time = |young: (u64, u64), old: (u64, u64)| {
            let beans = [
                ("Copy", young.0, young.1),
                ("MarkSweepCompact", old.0, old.1),
            ];
            check(&mut monitor, &beans).gc_time_ms
        };
        assert_eq!(gc_time((0, 0), (0, 0)), 0);
        assert_eq!(gc_time((3, 30), (1, 109)), 34);
        assert_eq!(gc_time((3, 30), (1, 150)), 0);
        assert_eq!(gc_time((4, 40), (2, 200)), 50);
    }

    #[test]
    fn concurrent_cycles_are_no_pauses() {
        let beans = [("ZGC Cycles", 1, 8997), ("ZGC Pauses", 3, 3)];
        let status = check(&mut HeapMonitor::default(), &beans);
        assert_eq!((status.gc_time_ms, status.pause_time_ms), (2250, 1));
    }

    #[test]
    fn results_carry_their_readings_and_a_rising_id() {
        let mut monitor = HeapMonitor::default();
        assert_eq!(check(&mut monitor, &[]).id, 1);
        let second = check(&mut monitor, &[]);
        assert_eq!((second.id, second.timestamp_ms), (2, 5));
        assert_eq!((second.used_bytes, second.max_bytes), (60, 100));
    }
}
