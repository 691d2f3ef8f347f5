//! A spill space on disks that are full, slow, broken or no disks at all.

#[path = "support/disk.rs"]
mod disk;
#[path = "support/warnings.rs"]
mod warnings;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::param::page_size;
use spillway_memory::{DiskQuota, Error, FileAccess, ReadRoute, SpillOptions, SpillSpace};
use tempfile::TempDir;

use self::disk::{Call, Fault, Kind, disk_with};
use self::warnings::warnings_of;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const FULL: Fault = Fault::Error(ErrorKind::StorageFull);

/// The directories are named by their numbers.
fn options(
    dirs: usize,
    rule: impl Fn(Call<'_>) -> Option<Fault> + Send + Sync + 'static,
) -> (SpillOptions, TempDir) {
    let root = tempfile::tempdir().unwrap();
    let dirs: Vec<PathBuf> = (0..dirs).map(|n| root.path().join(n.to_string())).collect();
    dirs.iter()
        .for_each(|dir| std::fs::create_dir(dir).unwrap());
    let mut options = SpillOptions::new(dirs, DiskQuota::new(u64::MAX));
    options.disk = disk_with(rule);
    (options, root)
}

fn bytes_in(dir: &Path) -> usize {
    let files = dir.read_dir().unwrap();
    files
        .map(|it| it.unwrap().metadata().unwrap().len() as usize)
        .sum()
}

#[test]
fn a_small_amount_is_spread_over_all_directories() {
    let (options, _root) = options(3, |_| None);
    let space = SpillSpace::new(&options).unwrap();
    let _blocks: Vec<_> = (0..12)
        .map(|_| space.write(&[1; 4 * KIB]).unwrap())
        .collect();
    assert!(options.dirs.iter().all(|dir| bytes_in(dir) == 16 * KIB));
}

#[test]
fn a_full_directory_is_passed_over_until_it_has_room_again() {
    let full = Arc::new([AtomicBool::new(false), AtomicBool::new(false)]);
    let is_full = Arc::clone(&full);
    let (options, _root) = options(2, move |call| {
        let dir = usize::from(call.dir.ends_with("1"));
        (call.kind == Kind::Write && is_full[dir].load(Relaxed)).then_some(FULL)
    });
    let space = SpillSpace::new(&options).unwrap();
    let mut blocks = vec![space.write(b"first").unwrap()];
    let write_many = || (0..600).map(|_| space.write(&[7; KIB]).unwrap());

    full[0].store(true, Relaxed);
    let warnings = warnings_of(|| {
        blocks[0].append(b" and more").unwrap();
        blocks.extend(write_many());
    });
    assert_eq!(blocks[0].read().unwrap(), b"first and more");
    assert!(blocks[1..].iter().all(|it| it.read().unwrap() == [7; KIB]));
    assert!(matches!(&warnings[..], [line] if line.contains("other directories")));

    full[1].store(true, Relaxed);
    let message = space.write(b"no room").err().unwrap().to_string();
    assert!(message.contains("free space"), "{message}");

    full.iter().for_each(|it| it.store(false, Relaxed));
    blocks.extend(write_many());
    assert!(bytes_in(&options.dirs[0]) > 100 * KIB);
}

#[test]
fn a_start_needs_one_directory_that_is_not_full() {
    let rule =
        |call: Call<'_>| (call.kind == Kind::Create && call.dir.ends_with("0")).then_some(FULL);
    assert!(SpillSpace::new(&options(1, rule).0).is_err());
    let (options, _root) = options(2, rule);
    assert!(SpillSpace::new(&options).unwrap().write(b"state").is_ok());
}

#[test]
fn each_crossing_of_eighty_percent_of_the_quota_warns_once() {
    let (mut options, _root) = options(1, |_| None);
    options.quota = DiskQuota::new(100 * KIB as u64);
    let spaces = [(); 2].map(|()| SpillSpace::new(&options).unwrap());
    let mut blocks = Vec::new();
    let mut warnings_at = |percent: usize| {
        blocks.truncate(percent);
        let more = (blocks.len()..percent).map(|n| spaces[n % 2].write(&[0; KIB]).unwrap());
        let lines = warnings_of(|| blocks.extend(more));
        assert!(
            lines
                .iter()
                .all(|line| line.contains("80% of state.backend.spillable.disk-quota"))
        );
        lines.len()
    };
    let counts = [79, 80, 100, 78, 85, 60, 85].map(&mut warnings_at);
    assert_eq!(counts, [0, 1, 0, 0, 0, 0, 1]);
}

#[test]
fn a_directory_in_memory_is_warned_of_once() {
    let (options, _root) = options(2, |call| {
        (call.kind == Kind::IsMemory && call.dir.ends_with("1")).then_some(FULL)
    });
    let warnings = warnings_of(|| (0..3).for_each(|_| drop(SpillSpace::new(&options).unwrap())));
    let start = format!("{} is on tmpfs", options.dirs[1].display());
    assert!(matches!(&warnings[..], [line] if line.starts_with(&start)));
}

#[test]
#[cfg(target_os = "linux")]
fn tmpfs_is_told_from_other_file_systems() {
    use spillway_memory::{Disk, LocalDisk};
    assert!(LocalDisk.is_memory(Path::new("/dev/shm")));
    assert!(!LocalDisk.is_memory(Path::new("/proc")));
}

#[test]
fn a_page_that_was_just_written_is_cached_and_a_hole_is_not() {
    use spillway_memory::{Disk, LocalDisk};
    let dir = tempfile::tempdir().unwrap();
    let file = LocalDisk.create(dir.path()).unwrap();
    let mapping = LocalDisk.map(&file, 128 * MIB).unwrap();
    LocalDisk.write(&file, 100 * MIB as u64, b"state").unwrap();

    assert!(LocalDisk.is_cached(&file, Some(&mapping), 100 * MIB + 3));
    assert!(!LocalDisk.is_cached(&file, Some(&mapping), 50 * MIB + 3));
}

#[cfg(target_os = "linux")]
#[test]
fn a_page_that_has_left_the_cache_returns_when_it_is_read_ahead() {
    use rustix::fs::{Advice, fadvise};
    use spillway_memory::{Disk, LocalDisk};
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let file = LocalDisk.create(dir.path()).unwrap();
    let mapping = LocalDisk.map(&file, 8 * MIB).unwrap();
    LocalDisk.write(&file, 0, &vec![1; 8 * MIB]).unwrap();
    let path = dir.path().read_dir().unwrap().next().unwrap().unwrap();
    let same = std::fs::File::open(path.path()).unwrap();
    same.sync_data().unwrap();
    fadvise(&same, 0, None, Advice::DontNeed).unwrap();
    let is_cached = |offset| LocalDisk.is_cached(&file, Some(&mapping), offset);
    assert!(!is_cached(MIB) && !is_cached(5 * MIB));

    LocalDisk.read_ahead(&file, MIB as u64, 100).unwrap();

    let has_come = (0..60_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(1));
        is_cached(MIB)
    });
    assert!(has_come && LocalDisk.is_cached(&file, None, MIB));
    assert!(!is_cached(5 * MIB));
}

#[test]
fn with_pread_nothing_is_mapped() {
    let (mut options, _root) = options(1, |call| (call.kind == Kind::Map).then_some(FULL));
    let message = SpillSpace::new(&options).err().unwrap().to_string();
    assert!(message.contains("file-access to pread"), "{message}");

    options.access = FileAccess::Pread;
    let block = SpillSpace::new(&options).unwrap().write(b"state").unwrap();
    assert!(block.mapped().is_none());
    assert_eq!(block.read_range(1..4).unwrap(), b"tat");
}

#[test]
fn writers_stay_near_the_bound_on_unwritten_pages_while_the_background_is_stuck() {
    const MAX_BYTES: usize = 16 * MIB;
    let dirty_pages = Arc::new(Mutex::new(BTreeSet::new()));
    let (peak_pages, gate) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(())));
    let (dirty, peak, stuck) = (dirty_pages.clone(), peak_pages.clone(), gate.clone());
    let writer = thread::current().id();
    let (mut options, _root) = options(2, move |call| {
        if call.kind == Kind::Sync && thread::current().id() != writer {
            drop(stuck.lock());
        }
        let offset = call.offset as usize;
        let pages = offset / page_size()..(offset + call.len).div_ceil(page_size());
        let pages = pages.map(|page| (call.dir.ends_with("0"), page));
        let mut dirty = dirty.lock();
        match call.kind {
            Kind::Write => dirty.extend(pages),
            Kind::Sync => {
                let cleaned = pages.filter(|page| dirty.remove(page)).count();
                assert!(
                    cleaned * page_size() <= 4 * MIB,
                    "a writer waits for one short batch"
                );
            }
            _ => {}
        }
        peak.fetch_max(dirty.len(), Relaxed);
        None
    });
    options.max_unwritten_bytes = MAX_BYTES;
    let spaces = options.dirs.iter().map(|dir| {
        let dirs = vec![dir.clone()];
        SpillSpace::new(&SpillOptions {
            dirs,
            ..options.clone()
        })
        .unwrap()
    });
    let (spaces, mut blocks): (Vec<_>, _) = (spaces.collect(), Vec::new());
    let _closed = gate.lock();

    blocks.extend((0..400).map(|n| spaces[n % 2].write(&[1; 100 * KIB]).unwrap()));
    blocks.push(spaces[0].write(&vec![1; 2 * MAX_BYTES]).unwrap());

    // Each stuck thread holds a batch, and the writer adds one piece.
    let peak_bytes = peak_pages.load(Relaxed) * page_size();
    assert!(
        (MAX_BYTES..=MAX_BYTES + 10 * MIB).contains(&peak_bytes),
        "{peak_bytes}"
    );
}

#[test]
fn write_back_starts_in_the_background_at_a_quarter_of_the_bound() {
    let (synced_by, syncs) = mpsc::channel();
    let (mut options, _root) = options(1, move |call| {
        if call.kind == Kind::Sync {
            let _ = synced_by.send(thread::current().id());
        }
        None
    });
    options.max_unwritten_bytes = 4 * MIB;
    let space = SpillSpace::new(&options).unwrap();
    let mut growing = space.write(&vec![1; MIB / 2 + 1]).unwrap();
    // These dirty the same few pages again and again.
    (0..1000).for_each(|_| growing.append(&[1; 8]).unwrap());
    assert!(syncs.try_recv().is_err());

    let _more = space.write(&vec![1; MIB / 2]).unwrap();

    let syncer = syncs.recv_timeout(Duration::from_secs(60)).unwrap();
    assert_ne!(syncer, thread::current().id());
}

#[test]
fn verifying_finds_a_write_that_the_system_lost_by_itself() {
    let (options, _root) = options(1, |call| (call.kind == Kind::Sync).then_some(FULL));
    let space = SpillSpace::new(&options).unwrap();
    let block = space.write(b"state").unwrap();
    assert!(space.check().is_ok());

    assert!(matches!(
        space.verify(),
        Err(Error::File {
            action: "flush",
            ..
        })
    ));
    assert!(block.read().is_err());
    assert!(ReadRoute::default().mapped_whole(&block).is_err());
}

#[test]
fn after_a_failed_write_back_nothing_is_trusted() {
    for fault in [FULL, Fault::Panic] {
        let (reached, syncs) = mpsc::channel();
        let (mut options, _root) = options(1, move |call| {
            (call.kind == Kind::Sync)
                .then(|| _ = reached.send(()))
                .map(|()| fault)
        });
        options.max_unwritten_bytes = 2 * MIB;
        let space = SpillSpace::new(&options).unwrap();
        let early = space.write(b"state").unwrap();
        let _more = space.write(&vec![1; MIB]).unwrap();
        syncs.recv_timeout(Duration::from_secs(60)).unwrap();

        let error = (0..60_000).find_map(|_| {
            thread::sleep(Duration::from_millis(1));
            space.check().err()
        });

        assert!(matches!(
            (fault, error),
            (
                FULL,
                Some(Error::File {
                    action: "flush",
                    ..
                })
            ) | (Fault::Panic, Some(Error::Bug))
        ));
        assert!(early.read().is_err() && space.write(b"more").is_err());
    }
}

#[test]
fn space_that_cannot_be_punched_stays_on_the_quota_and_is_used_again() {
    let refusal = Fault::Error(ErrorKind::Unsupported);
    let (mut options, _root) =
        options(1, move |call| (call.kind == Kind::Punch).then_some(refusal));
    options.quota = DiskQuota::new(32 * MIB as u64);
    let space = SpillSpace::new(&options).unwrap();
    let _keeps_the_file = space.write(&[1; 4 * KIB]).unwrap();
    for len in [MIB, 64 * KIB, 2 * MIB, 256 * KIB] {
        let blocks: Vec<_> = (0..)
            .map_while(|_| space.write(&vec![1; len]).ok())
            .collect();
        assert!(blocks.len() * len >= 28 * MIB, "{len}: {}", blocks.len());
        drop(blocks);
        let on_disk = bytes_in(&options.dirs[0]);
        assert!(on_disk <= 32 * MIB);
        assert!(
            options.quota.usage.used_bytes() as usize + 2 * MIB >= on_disk,
            "{len}"
        );
    }
}
