use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, and answers nothing if it panics.
///
/// Every `Drop` that does real work needs this: a panic that leaves a destructor while another one
/// unwinds aborts the process.
pub fn contain<T>(what: &str, work: impl FnOnce() -> T) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).ok();
    if outcome.is_none() {
        log::error!("Spillway's native code hit a bug while {what}. Please report this.");
    }
    outcome
}
