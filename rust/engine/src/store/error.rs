/// Why a call to the store failed. The messages reach users, so each names its cure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Memory or disk space could not be had or used.
    #[error(transparent)]
    Space(#[from] spillway_memory::Error),

    /// One state of one key group has outgrown the store's addresses.
    #[error(
        "one state holds more in one key group than the store can address (about 64 GiB or 800 \
         million entries). Use more key groups (pipeline.max-parallelism) or a less skewed key"
    )]
    PartitionFull,

    /// A compressed value has come from a checkpoint whose checksums were right, but not its contents.
    #[error(
        "a value from the restored checkpoint cannot be decompressed. Restore from an earlier \
         checkpoint or savepoint"
    )]
    Undecodable,

    /// An earlier call stopped half-way. Its error is repeated, since another thread may have got it.
    #[error("the store refuses work after an earlier error: {}", .0.as_deref().unwrap_or(UNKNOWN))]
    Poisoned(Option<Box<str>>),
}

const UNKNOWN: &str = "see the log for its cause. Restart the job from its last checkpoint";
