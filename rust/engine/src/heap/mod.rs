//! What the JVM's readings say about its heap, and how much of it hot state may have.
//!
//! [`HeapMonitor`] turns the periodic readings into results and only signals. [`HeapBudget`] turns
//! those results, and a reading after each collection, into one byte budget for all backends.

mod budget;
mod cause;
mod collector;
mod gc_pressure;
mod history;
mod level;
mod limits;
mod live;
mod members;
mod monitor;
mod non_state;
mod probe;
mod unexplained_growth;

pub use budget::{BudgetShare, HeapBudget};
pub use cause::Cause;
pub use collector::Collection;
pub use limits::HeapLimits;
pub use members::{BackendUsage, Footprint, MemberId, Summary, Thresholds};
pub use monitor::{CollectorReading, HeapMonitor, HeapStatus};
