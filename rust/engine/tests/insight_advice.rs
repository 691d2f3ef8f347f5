//! The shares of a task's time, and the advice that follows from them.

use spillway_engine::FileTime;
use spillway_engine::insight::{
    Bottleneck, Counts, Samples, Surroundings, Survey, Surveyor, TaskManager, TaskTime,
};
use spillway_engine::store::{Size, Stats};
use spillway_engine::tiering::{ReuseSampler, UnusedHeap};

const MIB: u64 = 1 << 20;
const SECONDS: u64 = 10;

/// What a task does in each second, in which it is sampled a hundred times.
#[derive(Clone, Copy, Default)]
struct Job {
    lookups: u64,
    misses: u64,
    samples: [u64; 4],
    files: FileTime,
    waiting_ms: u64,
    spilled: Size,
    store: Stats,
    hottest_share: f64,
    spare_heap_bytes: u64,
}

impl Job {
    /// A million entries have spilled, of which each would take 200 bytes of heap.
    fn spilled() -> Self {
        Self {
            lookups: 500_000,
            misses: 500_000,
            samples: [10, 10, 50, 0],
            spilled: Size {
                entries: 1 << 20,
                bytes: 20 * MIB,
            },
            ..Self::default()
        }
    }

    /// They are in 40 MiB of files, half of which is garbage.
    fn in_files(files: FileTime) -> Self {
        let store = Stats {
            file_bytes: 40 * MIB,
            garbage_bytes: 20 * MIB,
            file_reads: 10_000,
            ..Stats::default()
        };
        Self {
            files,
            store,
            ..Self::spilled()
        }
    }

    fn survey(self) -> Survey {
        let (mut surveyor, mut reuse) = (
            Surveyor::new("test".to_owned(), 0.5, true),
            ReuseSampler::default(),
        );
        let mut survey_at = |second: u64| {
            let [heap, serializers, store, moving] = self.samples.map(|it| it * second);
            let counts = Counts {
                name: "sessions",
                heap: Size {
                    entries: 1000,
                    bytes: 200_000,
                },
                spilled: self.spilled,
                lookups: self.lookups * second,
                misses: self.misses * second,
                samples: Samples {
                    heap,
                    serializers,
                    store,
                    moving,
                },
                hottest_share: self.hottest_share,
                ..Counts::default()
            };
            let files = FileTime {
                cached_nanos: self.files.cached_nanos * second,
                uncached_read_nanos: self.files.uncached_read_nanos * second,
                uncached_reads: self.files.uncached_reads * second,
                write_back_nanos: self.files.write_back_nanos * second,
            };
            let around = Surroundings {
                spare_heap_bytes: self.spare_heap_bytes,
                unused_heap: UnusedHeap::EvenAccess,
                store: Stats {
                    live: self.spilled,
                    file_reads: self.store.file_reads * second,
                    ..self.store
                },
                task: TaskTime {
                    samples: 100 * second,
                    waiting_ms: self.waiting_ms * second,
                    files,
                },
                task_manager: TaskManager {
                    task_heap_bytes: 384 * MIB,
                    managed_bytes: 512 * MIB,
                    state_percent: 50,
                    overhead_bytes: 192 * MIB,
                    slots: 2,
                    subtasks: 8,
                },
                room_bytes: None,
            };
            surveyor.survey(&[counts], &mut reuse, around, second * 1000)
        };
        (0..=SECONDS).map(&mut survey_at).last().unwrap()
    }

    #[track_caller]
    fn assert_advice(self, bottleneck: Bottleneck, phrases: &[&str]) {
        let advice = self.survey().advice;
        assert_eq!(advice.bottleneck, bottleneck, "{}", advice.text);
        for phrase in phrases {
            assert!(advice.text.contains(phrase), "{}", advice.text);
        }
    }
}

fn cached(nanos: u64) -> FileTime {
    FileTime {
        cached_nanos: nanos,
        ..FileTime::default()
    }
}

#[test]
fn time_on_files_comes_out_of_the_stores_share_and_never_exceeds_it() {
    let percents = |job: Job| {
        let time = job.survey().total.time;
        [
            time.heap,
            time.serializers,
            time.store,
            time.disk,
            time.total(),
        ]
        .map(|it| (100.0 * it).round())
    };
    assert_eq!(
        percents(Job::in_files(cached(200_000_000))),
        [10.0, 10.0, 30.0, 20.0, 70.0]
    );
    assert_eq!(
        percents(Job::in_files(cached(900_000_000))),
        [10.0, 10.0, 0.0, 50.0, 70.0]
    );
}

#[test]
fn state_in_managed_memory_gains_only_from_heap() {
    Job::spilled().assert_advice(
        Bottleneck::Heap,
        &[
            "The heap serves 0%",
            "taskmanager.memory.task.heap.size from 384m to 1",
        ],
    );
}

#[test]
fn managed_memory_wins_where_it_takes_far_less_and_counts_for_all_slots() {
    Job::in_files(cached(200_000_000)).assert_advice(
        Bottleneck::ManagedMemory,
        &[
            "100% of the reads",
            "managed.size from 512m to 672m",
            "1.5 times as fast",
        ],
    );
}

#[test]
fn reads_from_the_disk_ask_for_page_cache_and_long_waits_for_a_disk() {
    let none = FileTime::default();
    Job::in_files(FileTime {
        uncached_read_nanos: 450_000_000,
        uncached_reads: 2500,
        ..none
    })
    .assert_advice(
        Bottleneck::PageCache,
        &["45% of the task's time", "Leave 40 MiB more"],
    );
    Job::in_files(FileTime {
        write_back_nanos: 400_000_000,
        ..none
    })
    .assert_advice(Bottleneck::Disk, &["waits 40%", "spillable.dirs"]);
    Job::in_files(FileTime {
        uncached_read_nanos: 450_000_000,
        uncached_reads: 100,
        ..none
    })
    .assert_advice(Bottleneck::Disk, &["waits 40%"]);
}

#[test]
fn a_serializer_is_blamed_only_if_it_is_slow_for_each_access() {
    let job = Job {
        samples: [10, 28, 10, 0],
        ..Job::spilled()
    };
    job.assert_advice(Bottleneck::Heap, &[]);
    Job {
        lookups: 10_000,
        misses: 10_000,
        ..job
    }
    .assert_advice(
        Bottleneck::Serializer,
        &["state 'sessions'", "28.0 microseconds"],
    );
}

#[test]
fn without_a_remedy_it_says_whether_state_matters() {
    let job = Job {
        lookups: 1000,
        samples: [20, 0, 0, 0],
        ..Job::default()
    };
    job.assert_advice(Bottleneck::None, &["not the bottleneck: it takes 20%"]);
    Job {
        samples: [60, 0, 0, 0],
        ..job
    }
    .assert_advice(Bottleneck::Accesses, &["Raise the parallelism"]);
    Job {
        hottest_share: 0.8,
        ..job
    }
    .assert_advice(Bottleneck::HotKey, &["One key has 80%"]);
    Job {
        waiting_ms: 600,
        samples: [0, 0, 35, 0],
        ..Job::spilled()
    }
    .assert_advice(Bottleneck::None, &["waits for input", "60%"]);
}

#[test]
fn a_budget_that_is_left_unused_is_explained() {
    Job {
        spare_heap_bytes: 50 * MIB,
        ..Job::spilled()
    }
    .assert_advice(Bottleneck::Heap, &["0 of the 50 MiB", "used so evenly"]);
    assert!(!Job::spilled().survey().advice.text.contains("could have"));
}

#[test]
fn an_index_in_files_asks_only_for_the_memory_that_it_lacks() {
    let mut job = Job::in_files(cached(0));
    (job.store.index_bytes, job.store.index_file_bytes) = (4 * MIB, 8 * MIB);
    job.assert_advice(
        Bottleneck::ManagedMemory,
        &["67% of the index", "from 512m to 576m", "1.5 times"],
    );
}

#[test]
fn heap_is_not_advised_where_the_store_is_about_as_fast() {
    Job {
        lookups: 3_200_000,
        misses: 3_200_000,
        ..Job::spilled()
    }
    .assert_advice(Bottleneck::Accesses, &[]);
}
