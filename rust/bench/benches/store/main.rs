//! Times the store's operations, with its records in memory and in files.

mod fixture;
mod records;
mod timers;
mod walk;

use std::time::Duration;

use criterion::Criterion;

use self::fixture::Place;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_secs(2))
        .measurement_time(Duration::from_secs(3))
        .sample_size(20)
        .configure_from_args();
    for place in [Place::Memory, Place::Mapped, Place::Pread] {
        records::bench(&mut criterion, place);
        timers::bench(&mut criterion, place);
    }
    criterion.final_summary();
}
