//! What one backend should move between its tiers, and when.
//!
//! Java reports its footprint every so often and gets a [`Directive`] back. When that names work,
//! Java hands over its states' accounts and gets a plan. Nothing here does I/O or reads a clock.

mod accounts;
mod admission;
mod announcer;
mod controller;
mod hot_size_limit;
mod policy;
mod reuse;

pub use accounts::HeapAccount;
pub use controller::{Controller, Directive, Mode, Report, UnusedHeap, Work};
pub use policy::Step;
pub(crate) use policy::heap_bytes_if_loaded;
pub(crate) use reuse::Curve;
pub use reuse::ReuseSampler;
