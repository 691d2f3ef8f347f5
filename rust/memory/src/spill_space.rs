//! Space in a few large spill files, handed out as blocks.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use crate::buddy::order_for;
use crate::file_block::Lease;
use crate::file_set::FILE_ORDER;
use crate::spill_file::SpillFile;
use crate::upkeep::Upkeep;
use crate::worker::Worker;
use crate::{Error, FileBlock, FileTime, SpillOptions, disk};

/// A directory that was full comes last for this many blocks.
const FULL_DIR_REST_TURNS: usize = 256;
/// A long write is cut up, so that it cannot pass the bound on unwritten pages by more than this.
const MAX_WRITE_BYTES: usize = 1 << 20;
/// More than the records that Flink lets an operator have in flight.
const MAX_WAITING_READS: usize = 8192;

/// The spill files of one store. A file is created when needed and deleted when it is empty.
pub struct SpillSpace {
    pub(crate) used_bytes: AtomicU64,
    /// Counts blocks. The directories take them in turn.
    turn: AtomicUsize,
    /// For each directory, zero if it has never been full.
    rests_until_turn: Vec<AtomicUsize>,
    /// For each directory, whether a read through a mapping has failed there.
    mappings_have_failed: Vec<Arc<AtomicBool>>,
    dirs: Vec<PathBuf>,
    upkeep: Arc<Upkeep>,
    /// Punching a hole or writing pages out can take milliseconds.
    janitor: Worker,
    /// Handing a read to a device takes several times as long as the rest of an access.
    reader: Option<Worker>,
}

impl SpillSpace {
    /// Fails unless a file can be made in each directory, or at least in one if others are full.
    /// Spill files that killed processes left there are deleted.
    ///
    /// # Panics
    /// If there is no directory.
    pub fn new(options: &SpillOptions) -> Result<Arc<Self>, Error> {
        assert!(!options.dirs.is_empty(), "spill files need a directory");
        let mut full_dirs = 0;
        for dir in &options.dirs {
            disk::remove_orphans(dir);
            if let Err(error) = SpillFile::create(options, dir, &Arc::default()) {
                full_dirs += 1;
                if !error.is_disk_full() || full_dirs == options.dirs.len() {
                    return Err(error);
                }
            }
            if options.disk.is_memory(dir) {
                options.quota.usage.report_dir_in_memory(dir);
            }
        }
        let mappings_have_failed: Vec<_> = options.dirs.iter().map(|_| Arc::default()).collect();
        Ok(Arc::new(Self {
            used_bytes: AtomicU64::new(0),
            turn: AtomicUsize::new(0),
            rests_until_turn: options.dirs.iter().map(|_| AtomicUsize::new(0)).collect(),
            upkeep: Arc::new(Upkeep::new(options, &mappings_have_failed)),
            mappings_have_failed,
            dirs: options.dirs.clone(),
            janitor: Worker::new("spillway-files", 1),
            reader: (options.has_helpers).then(|| Worker::new("spillway-reads", MAX_WAITING_READS)),
        }))
    }

    /// The size of all live blocks.
    pub fn used_bytes(&self) -> u64 {
        self.used_bytes.load(Ordering::Relaxed)
    }

    /// Fails once written bytes may have been lost. Every write and every `pread` checks this.
    pub fn check(&self) -> Result<(), Error> {
        self.check_mappings()?;
        self.upkeep.check()
    }

    /// Fails once a mapping has had to give zeros for a file's bytes. That may happen just after a
    /// checksum was found right, so who reads through one must ask before relying on what was read.
    #[inline]
    pub fn check_mappings(&self) -> Result<(), Error> {
        let mut flags = self.mappings_have_failed.iter();
        match flags.position(|has_failed| has_failed.load(Ordering::Acquire)) {
            None => Ok(()),
            Some(dir) => Err(Error::Damaged {
                dir: self.dirs[dir].clone(),
                symptom: "it has been truncated, or its device cannot read it",
            }),
        }
    }

    pub(crate) fn report_damage(&self, dir: &Path) -> Error {
        self.upkeep.note_damage(dir);
        self.check().expect_err("a failure has been noted")
    }

    /// As [`Self::check`], after asking the system whether it has failed to write any file by itself.
    pub fn verify(&self) -> Result<(), Error> {
        for set in &self.upkeep.sets {
            let files = set.lock().files();
            files.iter().for_each(|file| self.upkeep.ask_after(file));
        }
        self.check()
    }

    /// Copies `bytes` to a file, in another directory if one is full. On failure nothing stays
    /// allocated.
    pub fn write(self: &Arc<Self>, bytes: &[u8]) -> Result<FileBlock, Error> {
        self.place(bytes.len(), |lease| FileBlock::new(lease, bytes))
    }

    /// Finds room for `len` bytes, and only then lets `fill` come up with them.
    pub(crate) fn place(
        self: &Arc<Self>,
        len: usize,
        fill: impl Fn(Lease) -> Result<FileBlock, Error>,
    ) -> Result<FileBlock, Error> {
        let limit = 1 << FILE_ORDER;
        if len > limit {
            return Err(Error::TooLarge { len, limit });
        }
        let turn = self.turn.fetch_add(1, Ordering::Relaxed);
        let rests = &self.rests_until_turn;
        let mut dirs: Vec<_> = (0..rests.len()).collect();
        dirs.rotate_left(turn % rests.len());
        dirs.sort_by_cached_key(|&dir| rests[dir].load(Ordering::Relaxed) > turn);
        let last = dirs.pop().expect("there is a directory");
        for dir in dirs {
            match self.lease(dir, len).and_then(&fill) {
                Err(error) if error.is_disk_full() => {
                    if rests[dir].swap(turn + FULL_DIR_REST_TURNS, Ordering::Relaxed) == 0 {
                        log::warn!("Spilling goes on in the other directories: {error}.");
                    }
                }
                // Another directory may have spare blocks to give up.
                Err(Error::Quota { .. }) => {}
                outcome => return outcome,
            }
        }
        self.lease(last, len).and_then(fill)
    }

    fn lease(self: &Arc<Self>, dir: usize, len: usize) -> Result<Lease, Error> {
        let order = order_for(len);
        let (file, address) = self.upkeep.sets[dir].lock().allocate(order)?;
        Ok(Lease::new(self, dir, file, address, order))
    }

    /// Writes to a range that the caller has leased.
    pub(crate) fn fill(
        &self,
        file: &Arc<SpillFile>,
        mut offset: u64,
        bytes: &[u8],
    ) -> Result<(), Error> {
        for piece in bytes.chunks(MAX_WRITE_BYTES) {
            let pause = self.upkeep.unwritten.lock().pause_before(piece.len());
            FileTime::write_back(|| {
                std::thread::sleep(pause);
                // Doing the work, instead of waiting for the thread, cannot hang if that has failed.
                while self.upkeep.unwritten.lock().is_far_ahead() {
                    self.upkeep.write_back();
                }
            });
            self.check()?;
            file.write(offset, piece)?;
            let mut unwritten = self.upkeep.unwritten.lock();
            unwritten.add(file, offset, piece.len());
            let wants_write_back = unwritten.wants_write_back();
            drop(unwritten);
            if wants_write_back {
                self.wake_janitor();
            }
            offset += piece.len() as u64;
        }
        Ok(())
    }

    /// Has the disk read a range into the page cache, unless very many such wishes wait.
    pub(crate) fn read_ahead(&self, file: &Arc<SpillFile>, offset: u64, len: usize) {
        let file = Arc::clone(file);
        let start = move || file.read_ahead(offset, len);
        FileTime::read_ahead(|| match &self.reader {
            Some(reader) => reader.offer(start),
            None => start(),
        });
    }

    /// If a job waits already, that one will do.
    fn wake_janitor(&self) {
        let upkeep = Arc::clone(&self.upkeep);
        self.janitor.offer(move || upkeep.catch_up());
    }

    /// Never panics.
    pub(crate) fn free(&self, dir: usize, address: u64, order: u32) {
        self.upkeep.unattended(|| {
            let mut set = self.upkeep.sets[dir].lock();
            set.free(address, order);
            let needs_trimming = set.needs_trimming();
            drop(set);
            if needs_trimming {
                self.wake_janitor();
            }
        });
    }
}
