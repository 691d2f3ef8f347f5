//! Where the store's bytes live: blocks of anonymous memory and blocks of spill files.
//!
//! All of the store's `unsafe` code is in this crate, behind two owning types. A [`Block`] is
//! writable memory from a [`Pool`]; a [`FileBlock`] is a range of a spill file whose bytes never
//! change. Both give their space back when they are dropped. The calls to the [`lz4`] library are here too.

mod asan;
mod buddy;
mod bus_errors;
mod checksum;
mod contain;
mod disk;
mod error;
mod file_block;
mod file_set;
mod file_time;
mod locality;
pub mod lz4;
mod options;
mod pool;
mod prefetch;
mod quota;
mod read_route;
mod regions;
mod sealed_block;
mod share;
mod spill_file;
mod spill_space;
mod unwritten;
mod upkeep;
mod worker;

pub use bus_errors::BusErrorGuard;
pub use checksum::{checksum, digest};
pub use contain::contain;
pub use disk::{Disk, DiskFile, LocalDisk, Mapping};
pub use error::Error;
pub use file_block::FileBlock;
pub use file_time::FileTime;
pub use options::{FileAccess, SpillOptions};
pub use pool::{Block, Pool};
pub use prefetch::prefetch;
pub use quota::{DiskQuota, DiskUsage};
pub use read_route::ReadRoute;
pub use sealed_block::SealedBlock;
pub use share::{Share, Total};
pub use spill_space::SpillSpace;
