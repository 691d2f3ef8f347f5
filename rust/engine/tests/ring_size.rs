//! The write-back ring's size, as a backend's reports move it.

use spillway_engine::heap::{Allowance, Cause, Footprint};
use spillway_engine::store::Size;
use spillway_engine::tiering::{Controller, Mode, Report, RingSizing};
use spillway_engine::tuning::Method;

const ACCESSES: u64 = 4097;

struct Backend {
    controller: Controller,
    size: u32,
    record_bytes: u64,
    pressed: bool,
}

impl Backend {
    fn new(mode: Mode, sizing: RingSizing) -> Self {
        let mut backend = Self {
            controller: Controller::new("test".into(), mode, sizing),
            size: 0,
            record_bytes: 30,
            pressed: false,
        };
        backend.report(0, 0, 0);
        backend
    }

    fn report(&mut self, accesses: u64, misses: u64, nanos: u64) -> u32 {
        let report = Report {
            accesses,
            misses,
            nanos,
            spilled: Size {
                entries: 1 << 20,
                bytes: self.record_bytes << 20,
            },
            ..Report::default()
        };
        let allowance = Allowance {
            budget_bytes: 0,
            all: Footprint::default(),
            backends: 1,
            heap_max_bytes: 1 << 30,
            usage_share: 0.7,
            danger_share: 0.0,
            relaxed: false,
            pressed: self.pressed,
            outbid: false,
            claim_bytes: 0,
            cause: Cause::HeapUsage { spill_share: 0.7 },
        };
        self.size = self.controller.direct(report, allowance).ring_entries;
        self.size
    }

    /// An access takes a microsecond at a size of 64, and longer on either side.
    fn work(&mut self, accesses: u64) -> u32 {
        let distance = (f64::from(self.size) / 64.0).ln().abs();
        let nanos = 1000.0 * accesses as f64 * (1.0 + distance);
        self.report(accesses, accesses, nanos as u64)
    }
}

fn sweep(round_trip: bool) -> RingSizing {
    RingSizing::Tuned(Method::Sweep {
        laps: 2,
        step: 100,
        round_trip,
    })
}

#[test]
fn a_fixed_size_holds_except_in_the_modes_for_testing() {
    let size = |mode| Backend::new(mode, RingSizing::Fixed(48)).report(ACCESSES, ACCESSES, 1);
    assert_eq!([Mode::Auto, Mode::Always].map(size), [48, 0]);
    assert!(size(Mode::Random) < 8);
}

#[test]
fn a_sweep_ends_inside_the_bounds() {
    let sizes = |round_trip| {
        let mut backend = Backend::new(Mode::Auto, sweep(round_trip));
        [(); 7].map(|()| backend.work(ACCESSES))
    };
    assert_eq!(sizes(false), [256, 156, 156, 56, 56, 56, 56]);
    assert_eq!(sizes(true), [256, 156, 156, 56, 56, 256, 256]);
}

#[test]
fn a_lap_lasts_until_the_capacity_has_passed_through() {
    let mut backend = Backend::new(Mode::Auto, sweep(false));
    let sizes = [0, 255, 1, 0, 128, 127, 1].map(|misses| backend.report(ACCESSES, misses, 1));
    assert_eq!(sizes, [256, 256, 256, 256, 256, 256, 156]);
}

#[test]
fn the_automatic_size_is_the_fastest() {
    let mut backend = Backend::new(Mode::Auto, RingSizing::Tuned(Method::Automatic));
    let sizes: Vec<_> = (0..5000).map(|_| backend.work(ACCESSES)).collect();
    assert!(sizes.iter().all(|size| (8..=256).contains(size)));
    assert!(sizes[4000..].iter().all(|&size| size == 64));
}

#[test]
fn a_task_that_waits_for_input_is_not_measured() {
    let mut backend = Backend::new(Mode::Auto, RingSizing::Tuned(Method::Automatic));
    assert!((0..5000).all(|_| backend.work(ACCESSES / 2) == 256));
}

#[test]
fn a_ring_of_large_entries_gives_way_to_the_heap() {
    let last_size = |record_bytes| {
        let mut backend = Backend::new(Mode::Auto, RingSizing::Tuned(Method::Automatic));
        (backend.record_bytes, backend.pressed) = (record_bytes, true);
        [(); 10].map(|()| backend.work(ACCESSES / 2))[9]
    };
    assert_eq!([30, 2048, 1 << 20].map(last_size), [256, 32, 8]);
}
