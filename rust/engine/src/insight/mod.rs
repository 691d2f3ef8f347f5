//! What operators are told of one backend: its rates, its hottest and largest keys, and how much
//! more heap it could use. Nothing here decides what spills, or reads a clock.

mod advice;
mod census;
mod heavy_sums;
mod hot_keys;
mod rate;
mod survey;

pub use advice::HIT_TARGETS;
pub use census::{Census, LargeKey};
pub use hot_keys::{HotKey, HotKeys};
pub use survey::{Counts, Rates, Surroundings, Survey, Surveyor};

/// How many keys of a state are listed.
const LISTED_KEYS: usize = 5;

/// A longer key is never listed, which bounds the memory that the lists take.
const MAX_KEY_BYTES: usize = 1 << 10;
