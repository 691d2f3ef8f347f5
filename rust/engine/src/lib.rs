//! Spillway's engine: the store for spilled state, and every decision about what to spill.
//!
//! The engine knows nothing of JNI or Flink. Time and heap readings are passed in, so that any
//! run can be replayed.
#![forbid(unsafe_code)]

pub mod block;
pub mod chain;
pub mod heap;
pub mod insight;
pub mod store;
pub mod tiering;
pub mod tuning;

pub use spillway_memory::{
    BusErrorGuard, DiskQuota, DiskUsage, FileAccess, FileTime, SpillOptions,
};
