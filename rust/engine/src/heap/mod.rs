//! What the JVM's readings say about its heap, and how much of it hot state may have.
//!
//! [`HeapMonitor`] turns the periodic readings into results and only signals. [`HeapBudget`] turns
//! those results, and a reading after each collection, into one byte budget for all backends.

mod budget;
mod collector;
mod live;
mod monitor;

pub use budget::{Allowance, Cause, Footprint, HeapBudget, HeapLimits, MemberId, Thresholds};
pub use monitor::{CollectorReading, HeapMonitor, HeapStatus};
