//! One seeded run, repeated with a fault at each of its calls to the disk.

#[path = "../../memory/tests/support/disk.rs"]
mod disk;
mod model;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use spillway_engine::store::{Error, PartitionId, SlotMemory, Stamp, Store};
use spillway_engine::{DiskQuota, FileAccess, SpillOptions};

use self::disk::{Fault, InjectedPanic, Kind, disk_with};
use self::model::{Input, Refused, Run};

const SEED: u64 = 1;
const STEPS: usize = 240;
/// How long a run goes on after its fault, before everything is checked.
const STEPS_AFTER_FAULT: usize = 15;
const KEYS: usize = 240;
const MEMORY_BYTES: usize = 10 << 10;
const ID: PartitionId = PartitionId { state: 0, group: 0 };
const BROKEN: Fault = Fault::Error(ErrorKind::Other);

/// Faults the call of one kind with the given number. A panic hits all calls from then on, so that
/// destructors meet it while the first one unwinds.
#[derive(Clone, Copy, Debug)]
struct Plan {
    access: FileAccess,
    kind: Kind,
    fault: Fault,
    number: usize,
}

/// How many errors the model saw, or nothing if the run ended before the fault.
fn run(plan: Plan) -> Option<usize> {
    println!("{plan:?}");
    let dir = tempfile::tempdir().unwrap();
    let (calls, fired) = (
        Arc::new(AtomicUsize::new(0)),
        Arc::new(AtomicBool::new(false)),
    );
    let (counted, fires) = (Arc::clone(&calls), Arc::clone(&fired));
    let options = SpillOptions {
        access: plan.access,
        max_unwritten_bytes: 32 << 10,
        has_helpers: false,
        disk: disk_with(move |call| {
            // Nothing is read ahead of pages that are cached.
            if (call.kind, plan.kind) == (Kind::IsCached, Kind::ReadAhead) {
                return Some(BROKEN);
            }
            let is_due = call.kind == plan.kind && counted.fetch_add(1, SeqCst) == plan.number;
            let has_fired = fires.fetch_or(is_due, SeqCst);
            (is_due || has_fired && plan.fault == Fault::Panic).then_some(plan.fault)
        }),
        ..SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX))
    };
    let memory = SlotMemory::new(MEMORY_BYTES);
    let work = || {
        let has_fired = Arc::clone(&fired);
        let Some(mut run) = Run::start(&memory, &options, KEYS, move || has_fired.load(SeqCst))
        else {
            return 1;
        };
        let _ = drive(&mut run, plan.kind, &calls, &fired);
        assert!(run.index_overflowed || fired.load(SeqCst));
        run.finish()
    };
    let errors = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        if panic.is::<InjectedPanic>() {
            1
        } else {
            resume_unwind(panic)
        }
    });
    assert_eq!(
        (memory.used_bytes(), options.quota.usage.used_bytes()),
        (0, 0)
    );
    assert!(plan.fault == Fault::Panic || dir.path().read_dir().unwrap().count() == 0);
    fired.load(SeqCst).then_some(errors)
}

fn drive(
    run: &mut Run,
    kind: Kind,
    calls: &AtomicUsize,
    fired: &AtomicBool,
) -> Result<(), Refused> {
    let mut rng = fastrand::Rng::with_seed(SEED);
    let bytes: Vec<_> = (0..10 * STEPS).map(|_| rng.u8(..)).collect();
    let (mut input, mut steps_after_fault) = (Input(&bytes), 0);
    for step in 0..STEPS {
        if kind == Kind::Punch && step == STEPS / 2 {
            free_enough_to_punch(run, calls)?;
        }
        if step == STEPS * 3 / 4 {
            make_enough_garbage_to_clean(run, fired)?;
            run.may_compress = true;
        }
        run.step(&mut input)?;
        steps_after_fault += usize::from(fired.load(SeqCst));
        if steps_after_fault > STEPS_AFTER_FAULT {
            break;
        }
    }
    assert!(!input.is_empty());
    Ok(())
}

fn make_enough_garbage_to_clean(run: &mut Run, fired: &AtomicBool) -> Result<(), Refused> {
    let (numbers, value) = (3 * KEYS..3 * KEYS + 48, Some(vec![1; 10 << 10].into()));
    (numbers.clone()).try_for_each(|number| run.set_numbered(number, value.clone()))?;
    let before = run.file_bytes()?;
    // Every extent keeps a live record, so only cleaning can free one.
    let mut doomed = numbers.filter(|number| number / 2 % 6 != 0);
    doomed.try_for_each(|number| run.set_numbered(number, None))?;
    assert!(run.file_bytes()? < before || fired.load(SeqCst));
    Ok(())
}

fn free_enough_to_punch(run: &mut Run, punches: &AtomicUsize) -> Result<(), Refused> {
    let numbers = 2 * KEYS..2 * KEYS + 8;
    for value in [Some(vec![1; 600 << 10].into()), None] {
        (numbers.clone()).try_for_each(|number| run.set_numbered(number, value.clone()))?;
    }
    let has_punched = (0..60_000).any(|_| {
        thread::sleep(Duration::from_millis(1));
        punches.load(SeqCst) > 0
    });
    assert!(has_punched);
    Ok(())
}

/// Returns how many errors there were in all runs. Each call gets one of `faults`, in turn.
fn fault_each(access: FileAccess, kind: Kind, faults: &[Fault], stride: usize) -> usize {
    let plans = (0..).step_by(stride).zip(faults.iter().cycle());
    let errors: Vec<_> = plans
        .map_while(|(number, &fault)| {
            run(Plan {
                access,
                kind,
                fault,
                number,
            })
        })
        .collect();
    println!("{access:?} {kind:?} {faults:?}: {} runs", errors.len());
    assert!(!errors.is_empty(), "the run has no such call");
    errors.iter().sum()
}

fn fault_each_call(access: FileAccess) {
    let full = Fault::Error(ErrorKind::StorageFull);
    assert!(fault_each(access, Kind::Create, &[full, BROKEN], 1) > 0);
    assert!(fault_each(access, Kind::Write, &[Fault::Torn, full, BROKEN], 1) > 0);
    assert!(fault_each(access, Kind::Read, &[BROKEN, Fault::Torn], 1) > 0);
    assert!(fault_each(access, Kind::Sync, &[BROKEN], 1) > 0);
    assert_eq!(fault_each(access, Kind::Punch, &[BROKEN], 1), 0);
    assert_eq!(fault_each(access, Kind::Unlink, &[BROKEN], 1), 0);
    assert_eq!(fault_each(access, Kind::ReadAhead, &[BROKEN], 5), 0);
}

#[test]
fn any_call_may_fail_with_the_mapping() {
    fault_each_call(FileAccess::Mapped);
    assert!(fault_each(FileAccess::Mapped, Kind::Map, &[BROKEN], 1) > 0);
}

#[test]
fn any_call_may_fail_with_pread() {
    fault_each_call(FileAccess::Pread);
}

#[test]
fn panics_in_destructors_and_in_the_background_do_not_abort() {
    for (kind, stride) in [(Kind::Write, 7), (Kind::Read, 23), (Kind::Sync, 1)] {
        assert!(fault_each(FileAccess::Pread, kind, &[Fault::Panic], stride) > 0);
    }
    for kind in [Kind::Create, Kind::Map, Kind::Punch, Kind::Unlink] {
        fault_each(FileAccess::Mapped, kind, &[Fault::Panic], 1);
    }
}

#[test]
fn short_and_interrupted_calls_are_no_errors() {
    for (seed, access) in [(1, FileAccess::Mapped), (2, FileAccess::Pread)] {
        let (dir, calls) = (tempfile::tempdir().unwrap(), AtomicUsize::new(0));
        let hitches = [
            Fault::Short,
            Fault::Error(ErrorKind::Interrupted),
            Fault::Short,
        ];
        let options = SpillOptions {
            access,
            disk: disk_with(move |call| {
                let hitch = hitches.get(calls.fetch_add(1, SeqCst) % 5).copied();
                hitch.filter(|_| matches!(call.kind, Kind::Read | Kind::Write))
            }),
            ..SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX))
        };
        let mut run = Run::start(&SlotMemory::new(256 << 10), &options, 30_000, || false).unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        let bytes: Vec<_> = (0..1500).map(|_| rng.u8(..)).collect();
        let mut input = Input(&bytes);
        while !input.is_empty() {
            assert!(run.step(&mut input).is_ok());
        }
        assert!(run.index_overflowed);
        assert_eq!(run.finish(), 0);
    }
}

#[test]
fn a_store_goes_on_beside_one_that_is_broken_and_holds_memory() {
    for fault in [BROKEN, Fault::Panic] {
        let (memory, dir) = (SlotMemory::new(1 << 20), tempfile::tempdir().unwrap());
        let mut options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
        let innocent = Store::open(&memory, &options).unwrap();
        options.disk = disk_with(move |call| (call.kind == Kind::Write).then_some(fault));
        let broken = Store::open(&memory, &options).unwrap();
        broken.put(ID, b"key", &[0; 500 << 10], None).unwrap();

        for timer in 0..50_000_u64 {
            let stamp = Stamp(0);
            assert!(innocent.add_timer(ID, &timer.to_be_bytes(), stamp).unwrap());
            assert!(memory.used_bytes() <= 1 << 20);
        }

        let read = broken.get(ID, b"key", |found| found.value.len());
        assert!(matches!(
            (fault, read),
            (BROKEN, Ok(Some(512_000))) | (Fault::Panic, Err(Error::Poisoned(_)))
        ));
    }
}

#[test]
fn any_read_may_fail_while_things_return_to_memory() {
    let (dir, memory) = (tempfile::tempdir().unwrap(), SlotMemory::new(1 << 20));
    let mut options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
    let tried = Arc::new(parking_lot::Mutex::new(None::<BTreeSet<_>>));
    let first_tries = Arc::clone(&tried);
    options.disk = disk_with(move |call| {
        let is_first = call.kind == Kind::Read && first_tries.lock().as_mut()?.insert(call.offset);
        is_first.then_some(Fault::Torn)
    });
    let store = Store::open(&memory, &options).unwrap();
    let fill = |store: &Store, keys: u32| {
        (0..keys).for_each(|key| {
            store
                .put(ID, &key.to_be_bytes(), &[key as u8], None)
                .unwrap()
        });
    };
    fill(&store, 24_000);
    let crowd: Vec<_> = (0..4)
        .map(|_| Store::open(&memory, &options).unwrap())
        .collect();
    crowd.iter().for_each(|store| fill(store, 40_000));
    drop(crowd);
    let before = store.stats().unwrap();
    *tried.lock() = Some(BTreeSet::new());

    let steps = (0..100).map(|_| store.clean().ok());
    let errors = steps
        .take_while(|&step| step != Some(false))
        .filter(Option::is_none)
        .count();

    assert_eq!(errors, tried.lock().take().unwrap().len());
    let after = store.stats().unwrap();
    assert!(before.index_file_bytes > 0 && after.index_file_bytes == 0);
    assert!(after.file_bytes < before.file_bytes - before.index_file_bytes);
    for key in 0..24_000_u32 {
        let read = store.get(ID, &key.to_be_bytes(), |found| found.value[0]);
        assert_eq!(read.unwrap(), Some(key as u8));
    }
}

#[test]
fn without_a_fault_chores_compress_between_all_kinds_of_calls() {
    let dir = tempfile::tempdir().unwrap();
    let options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
    for memory_bytes in [64 << 10, 4 << 20] {
        let memory = SlotMemory::new(memory_bytes);
        let mut run = Run::start(&memory, &options, KEYS, || false).unwrap();
        run.may_compress = true;
        let mut rng = fastrand::Rng::with_seed(SEED);
        let bytes: Vec<_> = (0..40_000).map(|_| rng.u8(..)).collect();
        let mut input = Input(&bytes);

        while !input.is_empty() {
            assert!(run.step(&mut input).is_ok());
        }

        assert_eq!((run.finish(), memory.used_bytes()), (0, 0));
    }
}
