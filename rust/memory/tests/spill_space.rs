//! Spill files as the file system sees them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use spillway_memory::{DiskQuota, Error, SpillOptions, SpillSpace};

fn space_in(dir: &Path, quota: DiskQuota) -> Arc<SpillSpace> {
    SpillSpace::new(&SpillOptions::new(vec![dir.to_owned()], quota)).unwrap()
}

fn files_in(dir: &Path) -> Vec<fs::Metadata> {
    let entries = fs::read_dir(dir).unwrap();
    entries
        .map(|file| file.unwrap().metadata().unwrap())
        .collect()
}

#[test]
fn blocks_keep_their_bytes_while_neighbours_are_freed_and_reused() {
    let dir = tempfile::tempdir().unwrap();
    let space = space_in(dir.path(), DiskQuota::new(u64::MAX));
    let mut rng = fastrand::Rng::with_seed(7);
    let mut blocks = Vec::new();
    for step in 0..4000_u32 {
        if blocks.is_empty() || rng.u32(..4) > step / 1500 {
            let max_len = 1 << rng.u32(1..19);
            let bytes = vec![rng.u8(1..); rng.usize(1..max_len)];
            blocks.push((space.write(&bytes).unwrap(), bytes));
        } else {
            blocks.swap_remove(rng.usize(..blocks.len()));
        }
    }
    assert!(blocks.len() > 100);
    let held: usize = blocks.iter().map(|(_, bytes)| bytes.len()).sum();
    assert_eq!(space.used_bytes(), held as u64);
    for (block, bytes) in blocks {
        assert!(block.mapped() == Some(&bytes) && block.read().unwrap() == bytes);
    }
    drop(space);
    assert!(files_in(dir.path()).is_empty());
}

#[test]
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn freed_space_returns_to_the_file_system() {
    let dir = tempfile::tempdir().unwrap();
    let space = space_in(dir.path(), DiskQuota::new(u64::MAX));
    let write = |_| space.write(&[1; 1 << 16]).unwrap();
    let mut blocks: Vec<_> = (0..256).map(write).collect();
    let disk_bytes = || files_in(dir.path())[0].blocks() * 512;
    assert!(disk_bytes() >= 16 << 20);

    blocks.drain(..255);

    let patience = Instant::now() + Duration::from_secs(60);
    while disk_bytes() > 5 << 20 {
        assert!(Instant::now() < patience, "{} bytes left", disk_bytes());
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn files_are_private_to_their_owner() {
    let dir = tempfile::tempdir().unwrap();
    let _block = space_in(dir.path(), DiskQuota::new(64)).write(b"state");
    assert_eq!(files_in(dir.path())[0].mode() & 0o777, 0o600);
}

#[test]
fn spaces_share_a_quota_and_a_refused_write_takes_none_of_it() {
    let dir = tempfile::tempdir().unwrap();
    let quota = DiskQuota::new(256);
    let first = space_in(dir.path(), quota.clone());
    let second = space_in(dir.path(), quota);
    let held = first.write(&[0; 128]).unwrap();

    let refused = second.write(&[0; 129]).err().unwrap();

    assert!(matches!(refused, Error::Quota { limit_bytes: 256 }));
    assert!(second.write(&[0; 128]).is_ok());
    drop(held);
    assert!(second.write(&[0; 256]).is_ok());
}

#[test]
fn a_missing_directory_is_named_at_once() {
    let dir = tempfile::tempdir().unwrap();
    let dirs = vec![dir.path().to_owned(), dir.path().join("absent")];
    let error = SpillSpace::new(&SpillOptions::new(dirs, DiskQuota::new(0)))
        .err()
        .unwrap();
    let message = error.to_string();
    assert!(message.contains("absent"), "{message}");
    assert!(
        message.contains("state.backend.spillable.dirs"),
        "{message}"
    );
}

#[test]
fn spare_space_makes_way_for_a_write_at_the_quota() {
    let dir = tempfile::tempdir().unwrap();
    let space = space_in(dir.path(), DiskQuota::new(3 << 16));
    let mut blocks: Vec<_> = (0..3)
        .map(|_| space.write(&[1; 1 << 16]).unwrap())
        .collect();
    blocks.truncate(1);
    assert!(space.write(&[2; 1 << 17]).is_ok());
}

#[test]
fn files_of_killed_processes_go_and_all_others_stay() {
    let dir = tempfile::tempdir().unwrap();
    let _in_use = space_in(dir.path(), DiskQuota::new(64)).write(b"state");
    let (orphan, other) = (
        dir.path().join("spillway-abc.spill"),
        dir.path().join("notes.spill"),
    );
    fs::write(&orphan, b"left behind").unwrap();
    fs::write(&other, b"not ours").unwrap();

    space_in(dir.path(), DiskQuota::new(64));

    assert!(!orphan.exists() && other.exists());
    assert_eq!(files_in(dir.path()).len(), 2);
}

#[test]
fn so_do_those_in_the_working_directories_of_earlier_task_managers() {
    let root = tempfile::tempdir().unwrap();
    let [own, earlier, unrelated] = ["tm_new", "tm_old", "other"].map(|name| {
        let dir = root.path().join(name).join("tmp");
        fs::create_dir_all(&dir).unwrap();
        fs::write(dir.join("spillway-abc.spill"), b"left behind").unwrap();
        dir
    });

    space_in(&own, DiskQuota::new(64));

    assert_eq!(
        [own, earlier, unrelated].map(|dir| files_in(&dir).len()),
        [0, 0, 1]
    );
}

#[test]
fn a_block_grows_and_its_clones_keep_their_bytes() {
    let dir = tempfile::tempdir().unwrap();
    let space = space_in(dir.path(), DiskQuota::new(u64::MAX));
    let mut rng = fastrand::Rng::with_seed(3);
    let mut blocks = vec![(space.write(b"start").unwrap(), b"start".to_vec())];
    for _ in 0..500 {
        let among = blocks.len().saturating_sub(3)..blocks.len();
        let (mut block, mut bytes) = blocks[rng.usize(among)].clone();
        let more = vec![rng.u8(..); rng.usize(1..100)];
        block.append(&more).unwrap();
        bytes.extend(more);
        blocks.push((block, bytes));
    }
    for (block, bytes) in blocks {
        assert!(block.mapped() == Some(&bytes));
    }
    assert_eq!(space.used_bytes(), 0);
}

#[test]
fn the_local_disk_takes_write_back() {
    let dir = tempfile::tempdir().unwrap();
    let mut options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
    options.max_unwritten_bytes = 0;
    let space = SpillSpace::new(&options).unwrap();
    let blocks = [1, 2, 3].map(|mark| space.write(&[mark; 5000]).unwrap());
    assert!(blocks[0].read().unwrap() == [1; 5000]);
}
