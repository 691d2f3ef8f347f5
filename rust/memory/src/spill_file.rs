//! One scratch file: written with `pwrite`, read through a read-only mapping.
//!
//! Writing through the mapping would turn a full disk into a SIGBUS; `pwrite` makes it an error.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memmap2::{MmapOptions, MmapRaw};
use tempfile::NamedTempFile;

use crate::Error;

const PREFIX: &str = "spillway-";
const SUFFIX: &str = ".spill";

/// Deletes the spill files in `dir` that no process has locked: those of killed ones. Should one
/// be caught between its creation and its lock, it goes on working without a name.
pub(crate) fn remove_orphans(dir: &Path) {
    for path in fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
    {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(PREFIX)
            && name.ends_with(SUFFIX)
            && path.is_file()
            && File::open(&path).is_ok_and(|file| file.try_lock().is_ok())
            && fs::remove_file(&path).is_ok()
        {
            log::info!(
                "Deleted {}, which an ended process had left behind",
                path.display()
            );
        }
    }
}

/// Readable by its owner alone, locked while it is in use, and deleted when dropped.
pub(crate) struct SpillFile {
    /// Covers the file's largest size. The file grows under it and is never truncated.
    mapping: MmapRaw,
    file: NamedTempFile,
}

impl SpillFile {
    pub(crate) fn create(dir: &Path, max_len: usize) -> Result<Self, Error> {
        let file = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .rand_bytes(12)
            .tempfile_in(dir)
            .map_err(|source| failure("create", dir, source))?;
        if let Err(error) = file.as_file().try_lock() {
            log::debug!("A spill file cannot be marked as in use: {error}");
        }
        let mapping = MmapOptions::new()
            .len(max_len)
            .map_raw_read_only(file.as_file())
            .map_err(|source| failure("map", dir, source))?;
        Ok(Self { mapping, file })
    }

    pub(crate) fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        let written = self.file.as_file().write_all_at(bytes, offset);
        written.map_err(|source| failure("write", self.dir(), source))
    }

    pub(crate) fn read(&self, offset: u64, into: &mut [u8]) -> Result<(), Error> {
        let read = self.file.as_file().read_exact_at(into, offset);
        read.map_err(|source| failure("read", self.dir(), source))
    }

    /// The address of the file's first byte. Only ranges that have been written may be read.
    pub(crate) fn mapped_at(&self) -> usize {
        self.mapping.as_ptr().expose_provenance()
    }

    /// Gives a range's disk space back. Where that cannot be done, the space waits for reuse.
    pub(crate) fn punch(&self, offset: u64, len: u64) {
        if let Err(error) = punch_hole(self.file.as_file(), offset, len) {
            log::debug!("Free space in a spill file stays allocated: {error}");
        }
    }

    /// Takes the file out of its directory ahead of the drop, which frees its space.
    pub(crate) fn unlink(&self) {
        if let Err(error) = fs::remove_file(self.file.path()) {
            log::debug!("An empty spill file could not be deleted: {error}");
        }
    }

    fn dir(&self) -> &Path {
        self.file.path().parent().unwrap_or(self.file.path())
    }
}

fn failure(action: &'static str, dir: &Path, source: io::Error) -> Error {
    Error::File {
        action,
        dir: dir.to_owned(),
        source,
    }
}

#[cfg(target_os = "linux")]
fn punch_hole(file: &File, offset: u64, len: u64) -> io::Result<()> {
    use rustix::fs::{FallocateFlags, fallocate};
    let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
    Ok(fallocate(file, flags, offset, len)?)
}

#[cfg(not(target_os = "linux"))]
fn punch_hole(_: &File, _: u64, _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
