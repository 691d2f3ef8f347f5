//! Everything that is done to spill files, as a trait, so that a test can make any of it fail.
#![allow(unsafe_code)]

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};
use rustix::param::page_size;

const PREFIX: &str = "spillway-";
const SUFFIX: &str = ".spill";

/// An open spill file: readable by its owner alone, and locked for as long as it is open.
pub struct DiskFile {
    file: File,
    path: PathBuf,
    syncs_whole: bool,
}

impl DiskFile {
    /// The directory that it was made in.
    pub fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(crate) fn syncs_whole(&self) -> bool {
        self.syncs_whole
    }

    /// Without a lock nobody could tell when the file is an orphan, so it then gives up its name.
    fn claim(
        file: File,
        path: PathBuf,
        lock: impl Fn(&File) -> Result<(), TryLockError>,
    ) -> io::Result<Self> {
        if let Err(error) = lock(&file) {
            log::debug!("A spill file cannot be marked as in use, and has no name: {error}");
            fs::remove_file(&path).or_else(|error| match error.kind() {
                io::ErrorKind::NotFound => Ok(()),
                _ => Err(error),
            })?;
        }
        Ok(Self {
            syncs_whole: !system::syncs_ranges(&file),
            file,
            path,
        })
    }
}

/// A read-only mapping of a [`DiskFile`].
pub struct Mapping(MmapRaw);

impl Drop for Mapping {
    /// Unmapping many pages at once stops every thread that faults, for hundreds of milliseconds.
    fn drop(&mut self) {
        const STEP_BYTES: usize = 8 << 20;
        for offset in (0..self.0.len()).step_by(STEP_BYTES) {
            let len = STEP_BYTES.min(self.0.len() - offset);
            // SAFETY: nothing refers to the mapping any more, and the file keeps its bytes.
            let _ = unsafe {
                self.0
                    .unchecked_advise_range(UncheckedAdvice::DontNeed, offset, len)
            };
        }
    }
}

impl Mapping {
    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}

/// The calls to the file system. Only [`LocalDisk`] can make files and mappings, so any other
/// implementation wraps it. One may refuse or shorten a call, but must not claim what it did not do.
pub trait Disk: Send + Sync {
    /// A new, empty file in `dir`.
    fn create(&self, dir: &Path) -> io::Result<DiskFile>;
    /// Maps the first `len` bytes, which the file need not have yet.
    fn map(&self, file: &DiskFile, len: usize) -> io::Result<Mapping>;
    /// Writes some of `bytes`, and tells how many.
    fn write(&self, file: &DiskFile, offset: u64, bytes: &[u8]) -> io::Result<usize>;
    /// Fills some of `into`, and tells how much.
    fn read(&self, file: &DiskFile, offset: u64, into: &mut [u8]) -> io::Result<usize>;
    /// Gives a range's disk space back.
    fn punch(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()>;
    /// Returns once the range has no dirty pages. It promises no durability.
    fn sync(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()>;
    /// Takes the file out of its directory.
    fn unlink(&self, file: &DiskFile) -> io::Result<()>;
    /// Whether the files in `dir` take memory rather than disk.
    fn is_memory(&self, dir: &Path) -> bool;
    /// Whether a byte can be read without the disk. True if that is not known.
    fn is_cached(&self, file: &DiskFile, mapping: Option<&Mapping>, offset: usize) -> bool;
    /// Has the disk read a range into the page cache, and does not wait for it.
    fn read_ahead(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()>;
}

/// The operating system's file systems.
pub struct LocalDisk;

impl Disk for LocalDisk {
    fn create(&self, dir: &Path) -> io::Result<DiskFile> {
        let (file, path) = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .rand_bytes(12)
            .tempfile_in(dir)?
            .keep()?;
        DiskFile::claim(file, path, File::try_lock)
    }

    fn map(&self, file: &DiskFile, len: usize) -> io::Result<Mapping> {
        let mapped = MmapOptions::new().len(len).map_raw_read_only(&file.file);
        mapped.map(Mapping)
    }

    fn write(&self, file: &DiskFile, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        file.file.write_at(bytes, offset)
    }

    fn read(&self, file: &DiskFile, offset: u64, into: &mut [u8]) -> io::Result<usize> {
        file.file.read_at(into, offset)
    }

    fn punch(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()> {
        system::punch(&file.file, offset, len)
    }

    fn sync(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()> {
        match file.syncs_whole {
            true => system::sync_all(&file.file),
            false => system::sync(&file.file, offset, len),
        }
    }

    fn unlink(&self, file: &DiskFile) -> io::Result<()> {
        fs::remove_file(&file.path)
    }

    fn is_memory(&self, dir: &Path) -> bool {
        system::is_memory(dir)
    }

    fn is_cached(&self, file: &DiskFile, mapping: Option<&Mapping>, offset: usize) -> bool {
        let Some(mapping) = mapping else {
            return system::reads_at_once(&file.file, offset as u64);
        };
        let page = (mapping.0.as_mut_ptr()).wrapping_add(offset - offset % page_size());
        let mut flags = 0;
        // SAFETY: the call does not read the page, and writes one byte for it to `flags`.
        let failed = unsafe { libc::mincore(page.cast(), 1, &raw mut flags) } != 0;
        failed || flags & 1 != 0
    }

    fn read_ahead(&self, file: &DiskFile, offset: u64, len: u64) -> io::Result<()> {
        system::read_ahead(&file.file, offset, len)
    }
}

/// Deletes what killed processes have left in `dir`. Flink's default is `tm_<id>/tmp`, with a new id
/// at each start, so for that one the directories of the other ids are looked at too.
pub(crate) fn remove_orphans(dir: &Path) {
    let is_task_managers = |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        name.to_string_lossy().starts_with("tm_")
    };
    remove_orphans_in(dir);
    if dir.ends_with("tmp")
        && let Some(own) = dir.parent().filter(|it| is_task_managers(it))
        && let Some(Ok(siblings)) = own.parent().map(fs::read_dir)
    {
        let others = siblings.flatten().map(|entry| entry.path());
        others
            .filter(|other| is_task_managers(other) && other != own)
            .for_each(|other| remove_orphans_in(&other.join("tmp")));
    }
}

/// Deletes the spill files in `dir` that no process has locked: those of killed ones. Should one
/// be caught between its creation and its lock, it goes on working without a name.
fn remove_orphans_in(dir: &Path) {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    for path in entries.map(|entry| entry.path()) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(PREFIX)
            && name.ends_with(SUFFIX)
            && path.is_file()
            && is_unlocked(&path)
            && fs::remove_file(&path).is_ok()
        {
            log::info!(
                "Deleted {}, which an ended process had left behind",
                path.display()
            );
        }
    }
}

/// NFS gives an exclusive lock only to a descriptor that may write.
fn is_unlocked(path: &Path) -> bool {
    let opened = File::options().read(true).write(true).open(path);
    opened.is_ok_and(|file| file.try_lock().is_ok())
}

#[cfg(target_os = "linux")]
mod system {
    use std::num::NonZeroU64;
    use std::os::fd::AsRawFd;

    use rustix::fs::{Advice, FallocateFlags, fadvise, fallocate, fstatfs, statfs};
    use rustix::io::{Errno, ReadWriteFlags, preadv2};

    use super::{File, Path, io};

    const TMPFS_MAGIC: u32 = 0x0102_1994;
    const RAMFS_MAGIC: u32 = 0x8584_58f6;
    const OVERLAYFS_MAGIC: u32 = 0x794c_7630;
    const AUFS_MAGIC: u32 = 0x6175_6673;

    pub fn punch(file: &File, offset: u64, len: u64) -> io::Result<()> {
        let flags = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        Ok(fallocate(file, flags, offset, len)?)
    }

    pub fn sync(file: &File, offset: u64, len: u64) -> io::Result<()> {
        let flags = libc::SYNC_FILE_RANGE_WAIT_BEFORE
            | libc::SYNC_FILE_RANGE_WRITE
            | libc::SYNC_FILE_RANGE_WAIT_AFTER;
        let (offset, len) = (offset.cast_signed(), len.cast_signed());
        // SAFETY: the call takes no pointer, and `file` keeps its descriptor open.
        if unsafe { libc::sync_file_range(file.as_raw_fd(), offset, len, flags) } == 0 {
            return Ok(());
        }
        let error = io::Error::last_os_error();
        match error.raw_os_error() {
            // Some sandboxes lack the call.
            Some(libc::ENOSYS | libc::EOPNOTSUPP | libc::EINVAL | libc::EPERM) => file.sync_data(),
            _ => Err(error),
        }
    }

    pub fn reads_at_once(file: &File, offset: u64) -> bool {
        let mut byte = [0];
        let into = &mut [io::IoSliceMut::new(&mut byte)];
        preadv2(file, into, offset, ReadWriteFlags::NOWAIT) != Err(Errno::AGAIN)
    }

    pub fn read_ahead(file: &File, offset: u64, len: u64) -> io::Result<()> {
        // Without a length it would read the rest of the file.
        NonZeroU64::new(len).map_or(Ok(()), |len| {
            Ok(fadvise(file, offset, Some(len), Advice::WillNeed)?)
        })
    }

    /// A union file system has no pages of its own, so `sync_file_range` finds nothing to do there.
    pub fn syncs_ranges(file: &File) -> bool {
        !fstatfs(file)
            .is_ok_and(|found| matches!(found.f_type as u32, OVERLAYFS_MAGIC | AUFS_MAGIC))
    }

    pub fn sync_all(file: &File) -> io::Result<()> {
        file.sync_data()
    }

    pub fn is_memory(dir: &Path) -> bool {
        statfs(dir).is_ok_and(|found| matches!(found.f_type as u32, TMPFS_MAGIC | RAMFS_MAGIC))
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{File, Path, io};

    /// Only whole pages are punched, since the rest of a page may be in use through the mapping.
    #[cfg(target_os = "macos")]
    pub fn punch(file: &File, offset: u64, len: u64) -> io::Result<()> {
        use std::os::fd::AsRawFd;

        let page_bytes = super::page_size() as u64;
        let start = offset.next_multiple_of(page_bytes);
        let end = (offset + len) / page_bytes * page_bytes;
        if end <= start {
            return Ok(());
        }
        let hole = libc::fpunchhole_t {
            fp_flags: 0,
            reserved: 0,
            fp_offset: start.cast_signed(),
            fp_length: (end - start).cast_signed(),
        };
        // SAFETY: the call only reads `hole`, and `file` keeps its descriptor open.
        match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_PUNCHHOLE, &raw const hole) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    #[cfg(not(target_os = "macos"))]
    pub fn punch(_: &File, _: u64, _: u64) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn reads_at_once(_: &File, _: u64) -> bool {
        true
    }

    #[cfg(target_os = "macos")]
    pub fn read_ahead(file: &File, offset: u64, len: u64) -> io::Result<()> {
        Ok(rustix::fs::fcntl_rdadvise(file, offset, len)?)
    }

    #[cfg(not(target_os = "macos"))]
    pub fn read_ahead(_: &File, _: u64, _: u64) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn syncs_ranges(_: &File) -> bool {
        false
    }

    /// On macOS, `File::sync_data` would also empty the drive's own cache.
    pub fn sync_all(file: &File) -> io::Result<()> {
        Ok(rustix::fs::fsync(file)?)
    }

    pub fn sync(file: &File, _: u64, _: u64) -> io::Result<()> {
        sync_all(file)
    }

    pub fn is_memory(_: &Path) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_locked_works_and_can_leave_no_orphan() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("spillway-a.spill");
        let refuse = |_: &File| Err(TryLockError::Error(io::ErrorKind::Unsupported.into()));
        let file = DiskFile::claim(File::create_new(&path).unwrap(), path, refuse).unwrap();

        let mut read = [0; 4];
        LocalDisk.write(&file, 0, b"kept").unwrap();
        LocalDisk.read(&file, 0, &mut read).unwrap();
        assert_eq!(
            (&read, dir.path().read_dir().unwrap().count()),
            (b"kept", 0)
        );
    }
}
