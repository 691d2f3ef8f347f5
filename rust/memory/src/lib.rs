//! Where the store's bytes live: blocks of anonymous memory and blocks of spill files.
//!
//! All of the store's `unsafe` code is in this crate, behind two owning types. A [`Block`] is
//! writable memory from a [`Pool`]; a [`FileBlock`] is an immutable range of a spill file. Both
//! give their space back when they are dropped.

mod buddy;
mod error;
mod file_set;
mod pool;
mod quota;
mod spill_file;
mod spill_space;
mod trimmer;

pub use error::Error;
pub use pool::{Block, Pool};
pub use quota::DiskQuota;
pub use spill_space::{FileBlock, SpillSpace};
