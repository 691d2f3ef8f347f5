//! What operators are told of one backend: its rates, where its time goes, its hottest and largest
//! keys, and what to change. Nothing here decides what spills, or reads a clock.

mod advice;
mod census;
mod heavy_sums;
mod hot_keys;
mod prospect;
mod rate;
mod survey;
mod time;

pub use advice::{Advice, Bottleneck, TaskManager};
pub use census::{Census, LargeKey};
pub use hot_keys::{HotKey, HotKeys};
pub use prospect::HIT_TARGETS;
pub use survey::{Counts, Rates, Surroundings, Survey, Surveyor};
pub use time::{Samples, TaskTime, TimeShares};

/// How many keys of a state are listed.
const LISTED_KEYS: usize = 5;

/// A longer key is never listed, which bounds the memory that the lists take.
const MAX_KEY_BYTES: usize = 1 << 10;
