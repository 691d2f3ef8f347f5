use std::io;
use std::path::{Path, PathBuf};

/// Why space could not be had or used. The messages reach users, so each names its cure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operating system refused anonymous memory.
    #[error(
        "cannot map native memory: {0}. Raise the process's memory or address-space limit, or \
         lower taskmanager.memory.managed.size"
    )]
    Memory(#[source] io::Error),

    /// A spill file could not be created, written or read.
    #[error(
        "cannot {action} a spill file in {dir}: {source}. Check that disk's health, free space \
         and permissions, or point state.backend.spillable.dirs at another directory"
    )]
    File {
        /// What was tried, as a verb.
        action: &'static str,
        /// The directory of the file.
        dir: PathBuf,
        /// What the operating system answered.
        source: io::Error,
    },

    /// A spill file no longer has the bytes that were written to it.
    #[error(
        "a spill file in {dir} is damaged: {symptom}. Checkpoints are unharmed. Check that disk's \
         health and that no other program changes the files, or point \
         state.backend.spillable.dirs at another directory"
    )]
    Damaged {
        /// The directory of the file.
        dir: PathBuf,
        /// How it has shown.
        symptom: &'static str,
    },

    /// A spill file could not be mapped.
    #[error(
        "cannot map a spill file in {dir}: {source}. Raise the process's limits on address space \
         and mappings, or set state.backend.spillable.file-access to pread"
    )]
    Map {
        /// The directory of the file.
        dir: PathBuf,
        /// What the operating system answered.
        source: io::Error,
    },

    /// The handler for failed reads through a mapping could not be installed.
    #[error(
        "cannot handle the signal SIGBUS: {0}. Set state.backend.spillable.file-access to pread"
    )]
    Signal(#[source] io::Error),

    /// Work on spill files panicked where no caller could be told.
    #[error(
        "the native code hit a bug while tending spill files. Checkpoints are unharmed: restart \
         the job from its last one, and please report this"
    )]
    Bug,

    /// Writing would pass the configured quota.
    #[error(
        "spill files would pass state.backend.spillable.disk-quota ({limit_bytes} bytes). Raise \
         the quota, or give the job more managed memory or more TaskManagers"
    )]
    Quota {
        /// The quota.
        limit_bytes: u64,
    },

    /// One record is larger than a whole spill file.
    #[error(
        "a state entry of {len} bytes is over the limit of {limit} bytes. Split it over several \
         keys or namespaces"
    )]
    TooLarge {
        /// The size that was asked for.
        len: usize,
        /// The largest size that fits.
        limit: usize,
    },
}

impl Error {
    pub(crate) fn file(action: &'static str, dir: &Path, source: io::Error) -> Self {
        Self::File {
            action,
            dir: dir.to_owned(),
            source,
        }
    }

    /// True if the same might succeed on another file system.
    pub(crate) fn is_disk_full(&self) -> bool {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        matches!(self, Self::File { source, .. } if matches!(source.kind(), StorageFull | QuotaExceeded))
    }
}
