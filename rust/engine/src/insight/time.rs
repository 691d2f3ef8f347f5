//! Where a task's time goes: shares of it, from samples and from the time spent on spill files.

use std::iter::Sum;

use spillway_memory::FileTime;

use super::rate::RecentRate;

/// How often the task was found in each part of one state's work. The innermost part counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Samples {
    /// In a state call, and in none of the parts below.
    pub heap: u64,
    /// In the state's serializers.
    pub serializers: u64,
    /// In the store, its files included.
    pub store: u64,
    /// Evicting, loading or expiring entries.
    pub moving: u64,
}

/// What the task has done since the backend was made, apart from the samples of each state.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskTime {
    /// All samples, whatever they found.
    pub samples: u64,
    /// Its waits for input, and for room in its output.
    pub waiting_ms: u64,
    /// Its time on spill files.
    pub files: FileTime,
}

/// Shares of the task's time, from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimeShares {
    /// See [`Samples::heap`].
    pub heap: f64,
    /// See [`Samples::serializers`].
    pub serializers: f64,
    /// In the store, without its files.
    pub store: f64,
    /// Reading and writing spill files, and waiting for the disk.
    pub disk: f64,
    /// See [`Samples::moving`].
    pub moving: f64,
}

impl TimeShares {
    /// All time in state.
    pub fn total(&self) -> f64 {
        self.heap + self.spilled()
    }

    /// What state would not take if all of it were on the heap.
    pub(super) fn spilled(&self) -> f64 {
        self.serializers + self.store + self.disk + self.moving
    }
}

impl<'a> Sum<&'a Self> for TimeShares {
    fn sum<I: Iterator<Item = &'a Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, it| Self {
            heap: sum.heap + it.heap,
            serializers: sum.serializers + it.serializers,
            store: sum.store + it.store,
            disk: sum.disk + it.disk,
            moving: sum.moving + it.moving,
        })
    }
}

/// What the task has lately waited for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Waits {
    /// The share of its time without input, or with back-pressure.
    pub other_tasks: f64,
    /// The share in reads that the page cache could not serve.
    pub uncached_reads: f64,
    /// How many of those there were each second.
    pub uncached_reads_per_second: f64,
    /// The share in waiting for the disk to take writes.
    pub write_back: f64,
}

pub(super) struct TimeAccounts {
    task: Option<[RecentRate; 6]>,
    /// By the place of a state among the counts.
    states: Vec<[RecentRate; 4]>,
    noted_at_ms: u64,
}

impl TimeAccounts {
    pub fn new() -> Self {
        Self {
            task: None,
            states: Vec::new(),
            noted_at_ms: 0,
        }
    }

    /// Returns each state's shares. Files are timed for the whole task, so their time is divided
    /// among the states as that of the store is.
    pub fn note(
        &mut self,
        task: TaskTime,
        states: impl ExactSizeIterator<Item = Samples>,
        now_ms: u64,
    ) -> (Vec<TimeShares>, Waits) {
        let totals = [
            task.samples,
            task.waiting_ms,
            task.files.cached_nanos,
            task.files.uncached_read_nanos,
            task.files.uncached_reads,
            task.files.write_back_nanos,
        ];
        // The thread has done other things before the first survey, such as a restore.
        let rates = (self.task).get_or_insert(totals.map(|total| RecentRate::new(now_ms, total)));
        let [samples, waiting_ms, cached, uncached, reads, write_back] =
            std::array::from_fn(|n| rates[n].note(now_ms, totals[n]));
        let unused = [RecentRate::new(self.noted_at_ms, 0); 4];
        self.states.resize(states.len(), unused);
        self.noted_at_ms = now_ms;

        let mut shares: Vec<_> = (states.zip(&mut self.states))
            .map(|(found, rates)| {
                let totals = [found.heap, found.serializers, found.store, found.moving];
                let [heap, serializers, store, moving] = std::array::from_fn(|n| {
                    (rates[n].note(now_ms, totals[n]) / samples.max(f64::MIN_POSITIVE)).min(1.0)
                });
                TimeShares {
                    heap,
                    serializers,
                    store,
                    disk: 0.0,
                    moving,
                }
            })
            .collect();
        let in_store = shares.iter().sum::<TimeShares>().store;
        let on_files = (cached + uncached + write_back) / 1e9;
        let disk_part = (on_files / in_store.max(f64::MIN_POSITIVE)).min(1.0);
        for state in &mut shares {
            state.disk = state.store * disk_part;
            state.store -= state.disk;
        }
        // Another operator of the task may have used files too.
        let own_part = (in_store / on_files.max(f64::MIN_POSITIVE)).min(1.0);
        let waits = Waits {
            other_tasks: (waiting_ms / 1e3).min(1.0),
            uncached_reads: own_part * uncached / 1e9,
            uncached_reads_per_second: own_part * reads,
            write_back: own_part * write_back / 1e9,
        };
        (shares, waits)
    }
}
