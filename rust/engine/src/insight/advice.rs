//! The one change that would make a task fastest for the memory that it takes.
//!
//! Each [`Remedy`] says what share of the task's time it would save. Among those that save enough
//! to matter, the one that saves most for each byte wins.

use super::HIT_TARGETS;
use super::survey::{Counts, Rates, Surroundings};
use super::time::{TimeShares, Waits};
use crate::tiering::UnusedHeap;

/// A change must save this share of the task's time, and this share of what the best one would.
const LEAST_SAVING: f64 = 0.1;
const LEAST_SHARE_OF_BEST: f64 = 1.0 / 3.0;
/// Something is always left, however the samples fell.
const MOST_SAVING: f64 = 0.95;
/// A task that waits for others for this share of its time could already do twice as much.
const IDLE_SHARE: f64 = 0.5;
/// State is the bottleneck if it takes this share of the time, even where nothing would help.
const DOMINANT_SHARE: f64 = 0.5;
const HOT_KEY_SHARE: f64 = 0.3;

/// What the heap takes for an access that it serves in place of the store: cache misses, and the
/// collector's work on what is written.
const HEAP_NANOS: f64 = 200.0;
const HEAP_NANOS_PER_BYTE: f64 = 0.5;
/// A lookup in an index that is in a file takes this many times its usual time more.
const INDEX_FILE_COST: f64 = 3.0;
/// The share of the store's own time that files cause: their page faults, checksums and cleaning.
const FILE_COST_SHARE: f64 = 0.4;
/// What ordinary serializers take at the most: to copy for a hit, for a miss, and for each byte.
const USUAL_HIT_NANOS: f64 = 100.0;
const USUAL_MISS_NANOS: f64 = 300.0;
const USUAL_NANOS_PER_BYTE: f64 = 4.0;
/// An ordinary local SSD reads within this time.
const USUAL_DISK_READ_NANOS: f64 = 500_000.0;
const SETTING_STEP_MIB: u64 = 32;

/// The sizes that a TaskManager has been given.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskManager {
    /// `taskmanager.memory.task.heap.size`.
    pub task_heap_bytes: u64,
    /// `taskmanager.memory.managed.size`.
    pub managed_bytes: u64,
    /// The percentage of that which goes to state.
    pub state_percent: u64,
    /// The JVM's overhead, which in a container is all that is left to the page cache.
    pub overhead_bytes: u64,
    /// Its slots.
    pub slots: u64,
    /// The operator's parallelism.
    pub subtasks: u64,
}

/// What holds a task back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    /// Not its state.
    None,
    /// Too much state has left the heap.
    Heap,
    /// Too much has gone on to files.
    ManagedMemory,
    /// The files have left the page cache.
    PageCache,
    /// The disk does not keep up with writes, or is slow to read.
    Disk,
    /// A state's serializer is slow.
    Serializer,
    /// One key has much of the subtask's work.
    HotKey,
    /// There are just many accesses.
    Accesses,
}

impl Bottleneck {
    /// Its value in the `bottleneck` metric, which is public.
    pub fn word(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Heap => "heap",
            Self::ManagedMemory => "managed memory",
            Self::PageCache => "page cache",
            Self::Disk => "disk",
            Self::Serializer => "serializer",
            Self::HotKey => "hot key",
            Self::Accesses => "accesses",
        }
    }
}

/// What an operator is told.
#[derive(Clone, Debug)]
pub struct Advice {
    /// The cause.
    pub bottleneck: Bottleneck,
    /// How many times as fast the task would be. It is 1 if nothing is promised.
    pub speed_up: f64,
    /// The cause and the cure, in sentences.
    pub text: String,
}

impl Advice {
    pub(super) fn without_remedy(bottleneck: Bottleneck, text: String) -> Self {
        Self {
            bottleneck,
            speed_up: 1.0,
            text,
        }
    }
}

struct Remedy {
    bottleneck: Bottleneck,
    saving: f64,
    /// The memory that it takes for this subtask.
    bytes: u64,
    text: String,
}

/// All that the advice goes by.
pub(super) struct Findings<'a> {
    pub counts: &'a [Counts<'a>],
    pub rates: &'a [Rates],
    pub total: Rates,
    pub waits: Waits,
    pub around: Surroundings,
    pub extra_heap_bytes: [u64; 3],
    pub file_reads_per_second: f64,
    pub memory_reads_per_second: f64,
}

impl Findings<'_> {
    pub fn advise(&self) -> Advice {
        let mut advice = if self.waits.other_tasks >= IDLE_SHARE {
            let text = format!(
                "State is not the bottleneck: the task waits for input or for the next task {} of \
                 the time.",
                percent(self.waits.other_tasks)
            );
            Advice::without_remedy(Bottleneck::None, text)
        } else {
            (self.best_remedy().or_else(|| self.hot_key())).unwrap_or_else(|| self.no_remedy())
        };
        advice.text += &self.unused_heap().unwrap_or_default();
        advice
    }

    fn time(&self) -> TimeShares {
        self.total.time
    }

    fn best_remedy(&self) -> Option<Advice> {
        let remedies: Vec<_> = (self.more_heap())
            .chain(self.room_for_index())
            .chain(self.room_for_records())
            .chain(self.more_page_cache())
            .chain([self.faster_disk()])
            .chain(self.faster_serializers())
            .collect();
        let best = remedies.iter().map(|it| it.saving).fold(0.0, f64::max);
        let per_byte = |it: &Remedy| it.saving / it.bytes.max(1) as f64;
        let remedy = (remedies.into_iter())
            .filter(|it| it.saving >= LEAST_SAVING.max(LEAST_SHARE_OF_BEST * best))
            .max_by(|first, second| per_byte(first).total_cmp(&per_byte(second)))?;
        let speed_up = 1.0 / (1.0 - remedy.saving.min(MOST_SAVING));
        Some(Advice {
            bottleneck: remedy.bottleneck,
            speed_up,
            text: format!(
                "{} The task would be about {speed_up:.1} times as fast.",
                remedy.text
            ),
        })
    }

    fn more_heap(&self) -> impl Iterator<Item = Remedy> {
        let (hit_rate, spilled) = (self.total.hit_rate(), self.time().spilled());
        let on_heap =
            (HEAP_NANOS * self.total.misses + HEAP_NANOS_PER_BYTE * self.total.written_bytes) / 1e9;
        (HIT_TARGETS.into_iter().zip(self.extra_heap_bytes))
            .filter(move |&(target, bytes)| target > hit_rate && bytes > 0)
            .map(move |(target, bytes)| Remedy {
                bottleneck: Bottleneck::Heap,
                saving: (spilled - on_heap) * (target - hit_rate) / (1.0 - hit_rate),
                bytes,
                text: format!(
                    "The heap serves {} of the accesses, and the others take {} of the task's \
                     time. To serve {}, raise {}",
                    percent(hit_rate),
                    percent(spilled),
                    percent(target),
                    self.raise(
                        "task.heap.size",
                        self.around.task_manager.task_heap_bytes,
                        bytes
                    )
                ),
            })
    }

    /// It is given as much again to grow in.
    fn room_for_index(&self) -> Option<Remedy> {
        let store = self.around.store;
        let in_files = store.index_file_bytes as f64
            / (store.index_bytes + store.index_file_bytes).max(1) as f64;
        let cost = INDEX_FILE_COST * in_files;
        (store.index_file_bytes > 0).then(|| {
            self.more_managed_memory(
                self.time().store * cost / (1.0 + cost),
                2 * store.index_file_bytes,
                format!("{} of the index of spilled keys is", percent(in_files)),
            )
        })
    }

    /// Records need room for as much garbage again.
    fn room_for_records(&self) -> Option<Remedy> {
        let store = self.around.store;
        let live_bytes =
            (store.memory_bytes + store.file_bytes).saturating_sub(store.garbage_bytes);
        let index_bytes = store.index_bytes + store.index_file_bytes;
        let bytes = (2 * live_bytes).saturating_sub(index_bytes + store.memory_bytes);
        let reads = self.file_reads_per_second + self.memory_reads_per_second;
        let from_files = self.file_reads_per_second / reads.max(f64::MIN_POSITIVE);
        (store.file_bytes > 0 && bytes > 0).then(|| {
            self.more_managed_memory(
                self.time().disk + FILE_COST_SHARE * from_files * self.time().store,
                bytes,
                format!("{} of the reads of spilled state are", percent(from_files)),
            )
        })
    }

    fn more_managed_memory(&self, saving: f64, bytes: u64, what_is: String) -> Remedy {
        let manager = self.around.task_manager;
        Remedy {
            bottleneck: Bottleneck::ManagedMemory,
            saving,
            bytes,
            text: format!(
                "Managed memory is full, so {what_is} in files. Raise {}",
                self.raise(
                    "managed.size",
                    manager.managed_bytes,
                    bytes * 100 / manager.state_percent.clamp(1, 100)
                )
            ),
        }
    }

    /// Busy pages stay in the cache, so the share of the reads that miss it understates what it lacks.
    fn more_page_cache(&self) -> Option<Remedy> {
        let reads = self.file_reads_per_second.max(f64::MIN_POSITIVE);
        let missed = (self.waits.uncached_reads_per_second / reads).min(1.0);
        let bytes = (missed.sqrt() * self.around.store.file_bytes as f64) as u64;
        (bytes > 0).then(|| Remedy {
            bottleneck: Bottleneck::PageCache,
            saving: self.waits.uncached_reads,
            bytes,
            text: format!(
                "The spill files do not fit the page cache, and reading them from the disk takes \
                 {} of the task's time. Leave {} MiB more of the machine's memory free. In a \
                 container, raise {}",
                percent(self.waits.uncached_reads),
                self.for_all_slots(bytes) >> 20,
                self.raise(
                    "jvm-overhead.min and .max",
                    self.around.task_manager.overhead_bytes,
                    bytes
                )
            ),
        })
    }

    fn faster_disk(&self) -> Remedy {
        let usual_reads = self.waits.uncached_reads_per_second * USUAL_DISK_READ_NANOS / 1e9;
        let saving = self.waits.write_back + (self.waits.uncached_reads - usual_reads).max(0.0);
        Remedy {
            bottleneck: Bottleneck::Disk,
            saving,
            bytes: 0,
            text: format!(
                "The task waits {} of its time because the disk is slow. Point \
                 state.backend.spillable.dirs at a faster local disk, or at several.",
                percent(saving)
            ),
        }
    }

    fn faster_serializers(&self) -> impl Iterator<Item = Remedy> {
        (self.counts.iter().zip(self.rates)).filter_map(|(counts, rates)| {
            let usual = (USUAL_HIT_NANOS * (rates.lookups - rates.misses).max(0.0)
                + USUAL_MISS_NANOS * rates.misses
                + USUAL_NANOS_PER_BYTE * (rates.read_bytes + rates.written_bytes))
                / 1e9;
            let share = rates.time.serializers;
            (share > 2.0 * usual).then(|| Remedy {
                bottleneck: Bottleneck::Serializer,
                saving: share - usual,
                bytes: 0,
                text: format!(
                    "The serializer of state '{}' takes {} of the task's time, {:.1} microseconds \
                     for each access. Give the state a type that Flink serializes without Kryo, \
                     or a faster serializer of your own.",
                    counts.name,
                    percent(share),
                    1e6 * share / rates.lookups.max(1.0)
                ),
            })
        })
    }

    /// A state that is hardly used may well have one key, so only the busiest counts.
    fn hot_key(&self) -> Option<Advice> {
        let (counts, _) = (self.counts.iter().zip(self.rates))
            .max_by(|(_, first), (_, second)| first.lookups.total_cmp(&second.lookups))?;
        (self.around.task_manager.subtasks > 1 && counts.hottest_share >= HOT_KEY_SHARE).then(
            || {
                let text = format!(
                    "One key has {} of this subtask's accesses to state '{}', and more parallelism \
                 cannot divide a key. Aggregate before the keyBy, or spread that key over \
                 several. In SQL, turn on table.exec.mini-batch.enabled. The metric hottestKeys \
                 names the key.",
                    percent(counts.hottest_share),
                    counts.name
                );
                Advice::without_remedy(Bottleneck::HotKey, text)
            },
        )
    }

    fn no_remedy(&self) -> Advice {
        let share = percent(self.time().total());
        if self.time().total() < DOMINANT_SHARE {
            let text = format!("State is not the bottleneck: it takes {share} of the task's time.");
            return Advice::without_remedy(Bottleneck::None, text);
        }
        let text = format!(
            "State takes {share} of the task's time, and more memory would not change that. Raise \
             the parallelism, or use state less often for each record."
        );
        Advice::without_remedy(Bottleneck::Accesses, text)
    }

    fn unused_heap(&self) -> Option<String> {
        let used_bytes: u64 = self.counts.iter().map(|it| it.heap.bytes).sum();
        let spare_bytes = self.around.spare_heap_bytes;
        let reason = match self.around.unused_heap {
            UnusedHeap::EvenAccess => {
                "keys are used so evenly that filling it would cost more in garbage collection \
                 than it saves"
            }
            UnusedHeap::NotYetUsed => {
                "spilled state returns only as it is used, and very large lists and maps never do"
            }
            UnusedHeap::Mode => "state.backend.spillable.mode is not auto",
        };
        (spare_bytes > used_bytes && self.around.store.live.entries > 0).then(|| {
            format!(
                " State uses {} of the {} MiB of heap that it could have, because {reason}.",
                used_bytes >> 20,
                (used_bytes + spare_bytes) >> 20
            )
        })
    }

    /// The end of a sentence that begins with "Raise".
    fn raise(&self, option: &str, now_bytes: u64, extra_bytes: u64) -> String {
        let now_mib = now_bytes >> 20;
        let new_mib = (now_mib + self.for_all_slots(extra_bytes).div_ceil(1 << 20))
            .next_multiple_of(SETTING_STEP_MIB);
        format!(
            "taskmanager.memory.{option} from {now_mib}m to {new_mib}m, and the process size by as \
             much."
        )
    }

    /// The TaskManager's other slots are taken to run subtasks like this one.
    fn for_all_slots(&self, bytes: u64) -> u64 {
        let manager = self.around.task_manager;
        bytes * manager.slots.min(manager.subtasks).max(1)
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}
