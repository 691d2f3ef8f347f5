//! What a spill space shares with its background thread, and the slow work of that thread:
//! giving spare disk space back and writing dirty pages out. Nothing slow happens under a lock.

use std::io;
use std::path::{Path, PathBuf};

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use crate::file_set::{FILE_ORDER, FileSet};
use crate::spill_file::SpillFile;
use crate::unwritten::Unwritten;
use crate::{Error, SpillOptions, contain};

/// Why nothing in the files can be trusted any more.
enum Failure {
    /// The kernel may drop pages that it could not write, and then serve older bytes.
    WriteBack(PathBuf, io::Error),
    Checksum(PathBuf),
    Panic,
}

pub(crate) struct Upkeep {
    /// One for each directory.
    pub sets: Vec<Mutex<FileSet>>,
    pub unwritten: Mutex<Unwritten>,
    failure: OnceCell<Failure>,
}

impl Upkeep {
    pub(crate) fn new(options: &SpillOptions, mappings_have_failed: &[Arc<AtomicBool>]) -> Self {
        let dirs = options.dirs.iter().zip(mappings_have_failed);
        let sets = dirs.map(|(dir, flag)| FileSet::new(dir.clone(), options.clone(), flag.clone()));
        Self {
            sets: sets.map(Mutex::new).collect(),
            unwritten: Mutex::new(Unwritten::new(options)),
            failure: OnceCell::new(),
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.failure.get() {
            None => Ok(()),
            Some(Failure::Panic) => Err(Error::Bug),
            Some(Failure::Checksum(dir)) => Err(Error::Damaged {
                dir: dir.clone(),
                symptom: "what was read does not fit its checksum",
            }),
            Some(Failure::WriteBack(dir, error)) => {
                let source = io::Error::other(error.to_string());
                Err(Error::file("flush", dir, source))
            }
        }
    }

    pub(crate) fn note_damage(&self, dir: &Path) {
        self.failure
            .get_or_init(|| Failure::Checksum(dir.to_owned()));
    }

    /// Runs work that has no caller to fail. After a panic in it, the space fails instead.
    pub(crate) fn unattended(&self, work: impl FnOnce()) {
        if contain("tending spill files", work).is_none() {
            self.failure.get_or_init(|| Failure::Panic);
        }
    }

    /// Works until nothing is left to do.
    pub(crate) fn catch_up(&self) {
        self.unattended(|| {
            let mut busy = true;
            while busy {
                busy = self.unwritten.lock().wants_write_back();
                if busy {
                    self.write_back();
                }
                for set in &self.sets {
                    busy |= self.trim(set);
                }
            }
        });
    }

    /// Waits for the disk to take one batch of pages.
    pub(crate) fn write_back(&self) {
        let batch = self.unwritten.lock().take_batch();
        if let Some(batch) = batch
            && let Some(file) = batch.file.upgrade()
        {
            self.sync(&file, batch.offset, batch.len);
        }
    }

    /// Waiting for any range, even an empty one past the end, reports the whole file's lost writes.
    /// Where that would flush the file, its checksums must do.
    pub(crate) fn ask_after(&self, file: &SpillFile) {
        if !file.syncs_whole() {
            self.sync(file, 1 << FILE_ORDER, 1);
        }
    }

    fn sync(&self, file: &SpillFile, offset: u64, len: u64) {
        if let Err(error) = file.sync(offset, len) {
            self.failure
                .get_or_init(|| Failure::WriteBack(file.dir().to_owned(), error));
        }
    }

    /// True if there may be more to give back.
    fn trim(&self, set: &Mutex<FileSet>) -> bool {
        let mut metadata = set.lock();
        let (emptied, hole) = (metadata.take_emptied(), metadata.next_hole());
        drop(metadata);
        for file in emptied {
            self.unwritten.lock().forget(&file);
            // What was read from it lives on elsewhere.
            self.ask_after(&file);
        }
        let Some(hole) = hole else { return false };
        let is_freed = hole.punch();
        set.lock().punched(hole, is_freed);
        true
    }
}
