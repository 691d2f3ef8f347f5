//! A store whose extents are written, compressed and cleaned beside the task. `scripts/test-tsan.sh` runs these too.

#[path = "../../memory/tests/support/disk.rs"]
mod disk;

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use spillway_engine::store::{
    Background, Compression, Error, Need, PartitionId, SlotMemory, Store, batch,
};
use spillway_engine::{DiskQuota, SpillOptions};
use tempfile::TempDir;

use self::disk::{Call, Fault, Kind, disk_with};

const MEMORY_BYTES: usize = 8 << 20;
const KEYS: usize = 40_000;
const GROUPS: usize = 4;

/// A store beside the version of each key. Zero stands for none.
struct Subject {
    store: Store,
    memory: Arc<SlotMemory>,
    versions: Vec<u8>,
    rng: fastrand::Rng,
    dir: TempDir,
}

impl Subject {
    fn new(rule: impl Fn(Call<'_>) -> Option<Fault> + Send + Sync + 'static) -> Self {
        Self::with_memory(MEMORY_BYTES, rule)
    }

    fn with_memory(
        bytes: usize,
        rule: impl Fn(Call<'_>) -> Option<Fault> + Send + Sync + 'static,
    ) -> Self {
        let (dir, memory) = (tempfile::tempdir().unwrap(), SlotMemory::new(bytes));
        let options = SpillOptions {
            disk: disk_with(rule),
            has_helpers: true,
            ..SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX))
        };
        Self {
            store: Store::open_seeded(&memory, &options, 1).unwrap(),
            memory,
            versions: vec![0; KEYS],
            rng: fastrand::Rng::with_seed(1),
            dir,
        }
    }

    /// It has half of the keys and a dictionary, and leaves compression to chores.
    fn with_a_dictionary(mut self) -> Self {
        self.store.set_compression(Compression::Auto).unwrap();
        (0..KEYS / 2).for_each(|key| self.set(key, 1).unwrap());
        self.do_all_chores();
        self
    }

    fn record_kib(&self) -> u64 {
        let stats = self.store.stats().unwrap();
        (stats.memory_bytes + stats.file_bytes - stats.index_bytes) >> 10
    }

    fn do_all_chores(&self) {
        while let Some(mut chore) = self.store.next_chore().unwrap() {
            while chore.step().unwrap() {}
        }
    }

    fn set(&mut self, key: usize, version: u8) -> Result<(), Error> {
        let (id, bytes) = (home(key), key.to_be_bytes());
        self.versions[key] = version;
        match version {
            0 => self.store.remove(id, &bytes).map(drop),
            _ => self.store.put(id, &bytes, &value(key, version), None),
        }
    }

    fn fill(&mut self) -> Result<(), Error> {
        (0..KEYS).try_for_each(|key| self.set(key, 1))
    }

    /// Keeps memory full until the thread has had its turn. Writes may fail meanwhile.
    fn write_until(&mut self, what: &str, is_so: impl Fn(&Store) -> bool) {
        eventually(what, || {
            let (first, version) = (self.rng.usize(..KEYS - 500), self.rng.u8(1..12));
            let _ = (first..first + 500).try_for_each(|key| self.set(key, version));
            is_so(&self.store)
        });
    }

    fn check(&self, key: usize) {
        let (id, bytes) = (home(key), key.to_be_bytes());
        self.store.prefetch(id, &bytes, Need::Entry, 0).unwrap();
        let read = self.store.get(id, &bytes, |it| it.value.to_vec()).unwrap();
        let version = Some(self.versions[key]).filter(|&it| it > 0);
        assert!(read == version.map(|it| value(key, it)), "key {key}");
    }

    fn churn(&mut self, writes: usize) {
        for _ in 0..writes {
            let (key, version) = (self.rng.usize(..KEYS), self.rng.u8(..12));
            self.check(key);
            self.set(key, version).unwrap();
            assert!(self.memory.used_bytes() <= MEMORY_BYTES);
        }
    }

    /// Goes on writing while it reads a view, and checks that.
    fn churn_under_a_view(&mut self) {
        let (mut view, mut frozen) = (self.store.freeze(&[0], 0).unwrap(), self.versions.clone());
        for group in 0..GROUPS {
            while let Some(records) = view.next_batch(home(group)).unwrap() {
                for (key, read) in batch::records(&records) {
                    let key = usize::from_be_bytes(key.try_into().unwrap());
                    assert!(read == value(key, std::mem::take(&mut frozen[key])));
                }
                self.churn(50);
            }
        }
        assert!(frozen.iter().all(|&version| version == 0));
    }
}

fn home(key: usize) -> PartitionId {
    let group = (key % GROUPS) as u16;
    PartitionId { state: 0, group }
}

fn value(key: usize, version: u8) -> Vec<u8> {
    vec![version; 200 + key % 200 + usize::from(version / 6)]
}

fn is_background() -> bool {
    thread::current().name() == Some("spillway-store")
}

fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    for waited_ms in 0.. {
        if is_so() {
            return;
        }
        assert!(waited_ms < 60_000, "{what}");
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn the_thread_writes_and_cleans_while_the_task_and_its_views_see_what_they_should() {
    let calls: Arc<[AtomicUsize; 2]> = Arc::default();
    let counted = Arc::clone(&calls);
    let mut it = Subject::new(move |call| {
        for (kind, count) in [Kind::Write, Kind::Read].into_iter().zip(&*counted) {
            count.fetch_add(usize::from(call.kind == kind && is_background()), SeqCst);
        }
        // One page in a few is missing from the cache, so that the reader's thread works too.
        (call.kind == Kind::IsCached && call.offset.is_multiple_of(3)).then_some(Fault::Torn)
    });
    let background = Background::start(&it.store).unwrap();

    it.fill().unwrap();
    for _ in 0..4 {
        it.churn(KEYS);
        it.churn_under_a_view();
    }

    (0..KEYS).for_each(|key| it.check(key));
    assert!(calls.iter().all(|it| it.load(SeqCst) > 10), "{calls:?}");
    let stats = it.store.stats().unwrap();
    assert!(stats.garbage_bytes < stats.live.bytes * 5 / 4, "{stats:?}");
    let Subject {
        store, memory, dir, ..
    } = it;
    drop((background, store));
    let files = dir.path().read_dir().unwrap().count();
    assert_eq!((memory.used_bytes(), files), (0, 0));
}

#[test]
fn the_thread_compresses_while_dictionaries_come_and_go() {
    let mut it = Subject::new(|_| None);
    it.store.set_compression(Compression::Eager).unwrap();
    let _background = Background::start(&it.store).unwrap();

    it.fill().unwrap();
    it.churn(KEYS);
    it.churn_under_a_view();

    (0..KEYS).for_each(|key| it.check(key));
    let stats = it.store.stats().unwrap();
    assert!(stats.memory_bytes < stats.live.bytes * 3 / 4, "{stats:?}");
}

#[test]
fn the_task_leaves_a_bounded_amount_to_be_compressed() {
    let mut it = Subject::new(|_| None).with_a_dictionary();
    let before = it.record_kib();

    // They are 6 MB when they are plain, and 0.7 MB when they are not.
    (KEYS / 2..KEYS).for_each(|key| it.set(key, 1).unwrap());
    let waiting = it.record_kib() - before;
    it.do_all_chores();
    let compressed = it.record_kib().saturating_sub(before);

    assert!((2000..3500).contains(&waiting), "{waiting} KiB");
    assert!(compressed < 1300, "{compressed} KiB");
    (0..KEYS).for_each(|key| it.check(key));
}

#[test]
fn nothing_is_left_to_be_compressed_while_memory_is_short() {
    let mut it = Subject::with_memory(2 << 20, |_| None).with_a_dictionary();
    let before = it.record_kib();

    (KEYS / 2..KEYS).for_each(|key| it.set(key, 1).unwrap());

    let added = it.record_kib() - before;
    assert!(added < 1300, "{added} KiB");
}

#[test]
fn a_value_that_is_too_short_to_compress_may_replace_one_that_waits() {
    let mut it = Subject::new(|_| None).with_a_dictionary();
    // Their records are of one size.
    for len in [32, 31] {
        it.store
            .put(home(0), b"tiny", &vec![1; len][..], None)
            .unwrap();
    }
    (KEYS / 2..KEYS).for_each(|key| it.set(key, 1).unwrap());

    it.do_all_chores();

    let read = it.store.get(home(0), b"tiny", |it| it.value.to_vec());
    assert_eq!(read.unwrap(), Some(vec![1; 31]));
}

#[test]
fn a_dictionary_may_go_while_a_chore_compresses_with_it() {
    let mut it = Subject::new(|_| None);
    it.store.set_compression(Compression::Eager).unwrap();
    it.do_all_chores();
    (0..40).for_each(|key| it.set(key, 1).unwrap());
    let mut chore = it.store.next_chore().unwrap().unwrap();
    assert!(chore.step().unwrap());

    for version in [2, 0] {
        (40..2000).for_each(|key| it.set(key, version).unwrap());
    }
    while chore.step().unwrap() {}

    (0..40).for_each(|key| it.check(key));
}

#[test]
fn a_thread_that_is_stuck_in_a_write_holds_up_nothing_and_loses_nothing() {
    let (is_stuck, may_go) = (
        Arc::new(AtomicBool::new(false)),
        Arc::new(AtomicBool::new(false)),
    );
    let (sticks, goes) = (Arc::clone(&is_stuck), Arc::clone(&may_go));
    let mut it = Subject::new(move |call| {
        if call.kind == Kind::Write && is_background() {
            sticks.store(true, SeqCst);
            eventually("the task ends its work", || goes.load(SeqCst));
        }
        None
    });
    let background = Background::start(&it.store).unwrap();
    it.write_until("the thread writes", |_| is_stuck.load(SeqCst));

    it.churn(2 * KEYS);
    may_go.store(true, SeqCst);
    drop(background);

    (0..KEYS).for_each(|key| it.check(key));
}

#[test]
fn a_lasting_fault_fails_the_task_and_one_that_passes_loses_nothing() {
    for lasts in [true, false] {
        let has_failed = Arc::new(AtomicBool::new(false));
        let fails = Arc::clone(&has_failed);
        let mut it = Subject::new(move |call| {
            let is_first = call.kind == Kind::Write && is_background() && !fails.swap(true, SeqCst);
            let is_later = lasts && call.kind == Kind::Write && fails.load(SeqCst);
            (is_first || is_later).then_some(Fault::Error(ErrorKind::StorageFull))
        });
        let _background = Background::start(&it.store).unwrap();
        it.write_until("the thread writes", |_| has_failed.load(SeqCst));

        let outcome = (0..KEYS).try_for_each(|key| it.set(key, 7));

        match outcome {
            Err(Error::Space(error)) => assert!(
                lasts && error.to_string().contains("state.backend.spillable.dirs"),
                "{error}"
            ),
            other => {
                assert!(!lasts && other.is_ok());
                (0..KEYS).for_each(|key| it.check(key));
            }
        }
    }
}

#[test]
fn a_panic_on_the_thread_fails_the_task() {
    let mut it =
        Subject::new(|call| (call.kind == Kind::Write && is_background()).then_some(Fault::Panic));
    let _background = Background::start(&it.store).unwrap();

    it.write_until("the store refuses work", |store| {
        matches!(store.stats(), Err(Error::Poisoned(Some(_))))
    });
}

#[test]
fn any_call_of_a_chore_may_fail_while_the_task_writes_between_its_steps() {
    for (kind, fault) in [Kind::Read, Kind::Write].map(|it| (it, Fault::Torn)) {
        for number in 0..6 {
            // It counts down only during a step.
            let (in_step, calls) = (Arc::new(AtomicBool::new(false)), AtomicUsize::new(0));
            let counts = Arc::clone(&in_step);
            let mut it = Subject::new(move |call| {
                let is_counted = call.kind == kind && counts.load(SeqCst);
                (is_counted && calls.fetch_add(1, SeqCst) == number).then_some(fault)
            });
            it.fill().unwrap();
            // The task cannot clean what a view holds.
            let view = it.store.freeze(&[0], 0).unwrap();
            let mut doomed = (0..KEYS).filter(|key| !(key / GROUPS).is_multiple_of(4));
            doomed.try_for_each(|key| it.set(key, 0)).unwrap();
            drop(view);

            let mut errors = 0;
            while errors == 0 {
                let Some(mut chore) = it.store.next_chore().unwrap() else {
                    it.churn(10);
                    continue;
                };
                for step in 0.. {
                    in_step.store(true, SeqCst);
                    let outcome = chore.step();
                    in_step.store(false, SeqCst);
                    errors += usize::from(outcome.is_err());
                    if !outcome.unwrap_or(false) {
                        break;
                    }
                    it.churn(step % 3);
                }
            }

            it.churn(1000);
            (0..KEYS).for_each(|key| it.check(key));
        }
    }
}
