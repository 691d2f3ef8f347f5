//! One scratch file: written with `pwrite`, read through a read-only mapping or with `pread`.
//!
//! Writing through the mapping would turn a full disk into a SIGBUS; `pwrite` makes it an error.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::bus_errors::Watch;
use crate::file_set::FILE_ORDER;
use crate::{Disk, DiskFile, Error, FileAccess, FileTime, Mapping, SpillOptions, contain};

/// Deleted when dropped.
pub(crate) struct SpillFile {
    /// It goes before the mapping.
    watch: Option<Watch>,
    /// Covers the file's largest size. The file grows under it and is never truncated.
    mapping: Option<Mapping>,
    file: DiskFile,
    unlinked: AtomicBool,
    disk: Arc<dyn Disk>,
}

impl SpillFile {
    pub(crate) fn create(
        options: &SpillOptions,
        dir: &Path,
        mapping_has_failed: &Arc<AtomicBool>,
    ) -> Result<Self, Error> {
        let created = options.disk.create(dir);
        let mut this = Self {
            watch: None,
            mapping: None,
            file: created.map_err(|source| Error::file("create", dir, source))?,
            unlinked: AtomicBool::new(false),
            disk: Arc::clone(&options.disk),
        };
        if options.access == FileAccess::Mapped {
            let refusal = |source| Error::Map {
                dir: dir.to_owned(),
                source,
            };
            let mapping = this
                .disk
                .map(&this.file, 1 << FILE_ORDER)
                .map_err(refusal)?;
            this.watch = Some(Watch::new(mapping.address(), mapping_has_failed).map_err(refusal)?);
            this.mapping = Some(mapping);
        }
        Ok(this)
    }

    pub(crate) fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        let write = |done| {
            self.disk
                .write(&self.file, offset + done as u64, &bytes[done..])
        };
        FileTime::write(|| transfer(bytes.len(), ErrorKind::WriteZero, write))
            .map_err(|source| Error::file("write", self.dir(), source))
    }

    pub(crate) fn read(&self, offset: u64, into: &mut [u8]) -> Result<(), Error> {
        let len = into.len();
        let read = |done| {
            self.disk
                .read(&self.file, offset + done as u64, &mut into[done..])
        };
        let outcome = FileTime::read(len, || transfer(len, ErrorKind::UnexpectedEof, read));
        outcome.map_err(|source| match source.kind() {
            ErrorKind::UnexpectedEof => Error::Damaged {
                dir: self.dir().to_owned(),
                symptom: "it has been truncated",
            },
            _ => Error::file("read", self.dir(), source),
        })
    }

    pub(crate) fn sync(&self, offset: u64, len: u64) -> io::Result<()> {
        let sync = |_| self.disk.sync(&self.file, offset, len).map(|()| 1);
        transfer(1, ErrorKind::Other, sync)
    }

    /// The address of the file's first byte. Only ranges that have been written may be read.
    pub(crate) fn mapped_at(&self) -> Option<usize> {
        self.mapping.as_ref().map(Mapping::address)
    }

    pub(crate) fn is_cached(&self, offset: u64) -> bool {
        (self.disk).is_cached(&self.file, self.mapping.as_ref(), offset as usize)
    }

    /// A refusal only costs time, and the read itself meets any fault of the disk.
    pub(crate) fn read_ahead(&self, offset: u64, len: usize) {
        let start = || self.disk.read_ahead(&self.file, offset, len as u64);
        if let Some(Err(error)) = contain("reading ahead", start) {
            log::debug!("A spill file is not read ahead: {error}");
        }
    }

    /// Gives a range's disk space back. False if that cannot be done.
    pub(crate) fn punch(&self, offset: u64, len: u64) -> bool {
        let punch = || self.disk.punch(&self.file, offset, len);
        let outcome = contain("freeing disk space", punch);
        if let Some(Err(error)) = &outcome {
            log::debug!("Free space in a spill file stays allocated: {error}");
        }
        matches!(outcome, Some(Ok(())))
    }

    /// Whether [`Self::sync`] takes the whole file, whatever range it is given.
    pub(crate) fn syncs_whole(&self) -> bool {
        self.file.syncs_whole()
    }

    /// Takes the file out of its directory ahead of the drop, which frees its space.
    pub(crate) fn unlink(&self) {
        if self.unlinked.swap(true, Ordering::Relaxed) {
            return;
        }
        let attempt = || match contain("deleting a spill file", || self.disk.unlink(&self.file)) {
            Some(Err(error)) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome.unwrap_or(Err(ErrorKind::Other.into())),
        };
        if let Err(error) = attempt().or_else(|_| attempt()) {
            log::warn!(
                "A spill file in {} could not be deleted: {error}. The next task that starts \
                 there will try again.",
                self.dir().display()
            );
        }
    }

    pub(crate) fn dir(&self) -> &Path {
        self.file.dir()
    }
}

impl Drop for SpillFile {
    fn drop(&mut self) {
        self.unlink();
    }
}

/// Repeats `step`, which is told how much has been done, until it has done `len` in all.
fn transfer(
    len: usize,
    no_progress: ErrorKind,
    mut step: impl FnMut(usize) -> io::Result<usize>,
) -> io::Result<()> {
    let mut done = 0;
    while done < len {
        match step(done) {
            Ok(0) => return Err(no_progress.into()),
            Ok(more) => done += more,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
