//! Spill files that change under a store. Nothing wrong may come out of it.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use spillway_engine::store::{Error, PartitionId, SlotMemory, Store, batch};
use spillway_engine::{BusErrorGuard, DiskQuota, FileAccess, SpillOptions};
use tempfile::TempDir;

const ID: PartitionId = PartitionId { state: 0, group: 0 };
const KEYS: u32 = 3000;
const DELETED: u32 = 500;

/// Records, the index and a log of deletions, all mostly in one file.
struct Subject {
    store: Store,
    file: File,
    _dir: TempDir,
}

fn value(key: u32, version: u8) -> Vec<u8> {
    vec![key as u8 ^ version; 1 + key as usize % 40]
}

impl Subject {
    fn new(access: FileAccess) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let options = SpillOptions {
            access,
            ..SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX))
        };
        let store = Store::open_seeded(&SlotMemory::new(8 << 10), &options, 1).unwrap();
        let put = |key: u32, version| store.put(ID, &key.to_be_bytes(), &value(key, version), None);
        (0..KEYS + DELETED).for_each(|key| put(key, 0).unwrap());
        store.raise_epoch().unwrap();
        store.log_deletions().unwrap();
        (0..KEYS).for_each(|key| put(key, 1).unwrap());
        (KEYS..KEYS + DELETED).for_each(|key| _ = store.remove(ID, &key.to_be_bytes()).unwrap());
        store.raise_epoch().unwrap();
        assert!(store.stats().unwrap().index_file_bytes > 0);
        let path = fs::read_dir(&dir).unwrap().next().unwrap().unwrap().path();
        let file = File::options().read(true).write(true).open(path).unwrap();
        Self {
            store,
            file,
            _dir: dir,
        }
    }

    fn len(&self) -> u64 {
        self.file.metadata().unwrap().len()
    }

    fn flip(&self, offset: u64, bit: u8) {
        let mut byte = [0];
        self.file.read_exact_at(&mut byte, offset).unwrap();
        self.file
            .write_all_at(&[byte[0] ^ 1 << bit], offset)
            .unwrap();
    }

    fn read_each(&self) -> Result<(), Error> {
        (0..KEYS + DELETED).try_for_each(|key| {
            let read = (self.store).get(ID, &key.to_be_bytes(), |it| it.value.to_vec())?;
            assert_eq!(read, (key < KEYS).then(|| value(key, 1)), "{key}");
            Ok(())
        })
    }

    fn snapshot(&self) -> Result<(), Error> {
        let (mut view, mut keys) = (self.store.freeze(&[ID.state], 1)?, Vec::new());
        let number = |key: &[u8]| u32::from_be_bytes(key.try_into().unwrap());
        while let Some(records) = view.next_batch(ID)? {
            for (key, read) in batch::records(&records) {
                assert_eq!(read, value(number(key), 1));
                keys.push(number(key));
            }
        }
        assert_eq!(keys.len(), KEYS as usize);
        while let Some(deleted) = view.next_deletions(ID)? {
            keys.extend(batch::records(&deleted).map(|(key, _)| number(key)));
        }
        keys.sort_unstable();
        assert!(keys.into_iter().eq(0..KEYS + DELETED));
        Ok(())
    }

    /// Makes the cleaner copy what is left, and reads the copies.
    fn clean(&self) -> Result<(), Error> {
        for version in [2, 1, 2, 1] {
            for key in (0..KEYS).filter(|key| key % 4 > 0) {
                (self.store).put(ID, &key.to_be_bytes(), &value(key, version), None)?;
            }
        }
        self.read_each()
    }

    /// True if the damage has been met.
    fn meets_damage(&self, work: Work) -> bool {
        let Err(error) = work(self) else { return false };
        assert!(error.to_string().contains("is damaged"), "{error}");
        true
    }
}

type Work = fn(&Subject) -> Result<(), Error>;

const ACCESSES: [FileAccess; 2] = [FileAccess::Mapped, FileAccess::Pread];
const WORKS: [Work; 3] = [Subject::read_each, Subject::snapshot, Subject::clean];

#[test]
fn a_flipped_bit_is_an_error_unless_nothing_needs_it() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (access, work) in ACCESSES
        .into_iter()
        .flat_map(|it| WORKS.map(|work| (it, work)))
    {
        let mut errors = 0;
        for _ in 0..40 {
            let subject = Subject::new(access);
            (0..3).for_each(|_| subject.flip(rng.u64(..subject.len()), rng.u8(..8)));
            if subject.meets_damage(work) {
                assert!(subject.store.freeze(&[ID.state], 0).is_err());
                errors += 1;
            }
        }
        assert!(errors >= 5, "{access:?}: {errors}");
    }
}

#[test]
fn every_reader_of_a_snapshot_is_told_why_it_failed() {
    let subject = Subject::new(FileAccess::Pread);
    let mut view = subject.store.freeze(&[ID.state], 1).unwrap();
    subject.file.set_len(0).unwrap();

    let mut reads = std::iter::from_fn(|| view.next_batch(ID).transpose());
    let cause = reads.find_map(Result::err).unwrap().to_string();
    let later = reads.next().unwrap().unwrap_err().to_string();

    assert!(later.contains(&cause), "{later}");
}

#[test]
fn records_that_a_lost_write_has_left_in_place_are_not_believed() {
    let dir = tempfile::tempdir().unwrap();
    let options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
    let store = Store::open_seeded(&SlotMemory::new(1 << 20), &options, 1).unwrap();
    let put = |key: &[u8], version| store.put(ID, key, &vec![version; 600 << 10], None).unwrap();
    put(b"keeps the file open", 0);
    put(b"key", 1);
    let path = fs::read_dir(&dir).unwrap().next().unwrap().unwrap().path();
    let before = fs::read(&path).unwrap();
    store.remove(ID, b"key").unwrap();
    put(b"key", 2);
    assert_eq!(fs::read(&path).unwrap().len(), before.len());
    File::options()
        .write(true)
        .open(path)
        .unwrap()
        .write_all_at(&before, 0)
        .unwrap();

    let read = store.get(ID, b"key", |it| it.value[0]);
    assert!(read.is_err_and(|error| error.to_string().contains("checksum")));
}

#[test]
fn a_truncated_file_is_an_error() {
    let _guard = BusErrorGuard::install().unwrap();
    for (access, work) in ACCESSES
        .into_iter()
        .flat_map(|it| WORKS.map(|work| (it, work)))
    {
        for left in [0, 5000] {
            let subject = Subject::new(access);
            subject.file.set_len(left).unwrap();
            assert!(subject.meets_damage(work), "{access:?}");
        }
    }
}

#[test]
fn so_is_one_that_is_truncated_between_the_checksum_and_the_copy() {
    let _guard = BusErrorGuard::install().unwrap();
    let subject = Subject::new(FileAccess::Mapped);
    let read = subject.store.get(ID, &7_u32.to_be_bytes(), |found| {
        subject.file.set_len(0).unwrap();
        found.value.to_vec()
    });
    assert!(read.is_err_and(|error| error.to_string().contains("truncated")));
}
