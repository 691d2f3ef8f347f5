//! How much of a ring to use, found by measuring its laps.
//!
//! A ring's *size* is its capacity less a *reserve*. Its owner times each lap and gets the next
//! reserve from a [`Tuner`]. Nothing here reads a clock, so a simulation can stand in for the ring.

mod automatic;
mod search;
mod stats;
mod sweep;
mod table;
mod tuner;

pub use stats::Stats;
pub use table::{Row, Table};
pub use tuner::{Lap, Method, Tally, Tuner};
