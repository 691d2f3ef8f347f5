//! The tuner against simulated sinks, whose best size is known.

use std::ops::Range;

use spillway_engine::tuning::{Lap, Method, Table, Tally, Tuner};

const CAPACITY: u32 = 4096;
const SEEDS: Range<u64> = 0..200;
/// No search may take longer.
const MAX_LAPS: u32 = 2000;

/// A round trip for each batch, and a cost that grows with the square of its size. Half or twice
/// the best size gives 80% of the best rate.
fn peak_at(best: f64) -> impl Fn(u32) -> f64 {
    move |size| 2e5 / (best / f64::from(size) + f64::from(size) / best)
}

struct Simulation {
    tuner: Tuner,
    rng: fastrand::Rng,
    record_bytes: u64,
    heap_pressed: bool,
}

impl Simulation {
    fn new(method: Method, seed: u64) -> Self {
        Self {
            tuner: Tuner::new("a test".to_owned(), 1..=CAPACITY, method),
            rng: fastrand::Rng::with_seed(seed),
            record_bytes: 1024,
            heap_pressed: false,
        }
    }

    /// Runs a lap, of which `full_share` is in full batches, and returns the next reserve.
    fn lap_with(&mut self, rate: f64, full_share: f64) -> u32 {
        let tally = |share: f64| Tally {
            records: (share * f64::from(CAPACITY)) as u64,
            nanos: (share * f64::from(CAPACITY) * 1e9 / rate) as u64,
        };
        let lap = Lap {
            all: tally(1.0),
            bytes: u64::from(CAPACITY) * self.record_bytes,
            full: tally(full_share),
        };
        self.tuner.adjust(lap, self.heap_pressed)
    }

    /// `noise` is the standard deviation, as a share of the rate.
    fn lap(&mut self, rate: f64, noise: f64) -> u32 {
        let normal = (0..12).map(|_| self.rng.f64()).sum::<f64>() - 6.0;
        self.lap_with(rate * (1.0 + noise * normal).max(0.05), 1.0)
    }

    fn until_swept(&mut self, rate: impl Fn(u32) -> f64, noise: impl Fn(u32) -> f64) -> Table {
        for _ in 0..MAX_LAPS {
            let size = self.tuner.size();
            self.lap(rate(size), noise(size));
            if let Some(table) = self.tuner.take_table() {
                return table;
            }
        }
        panic!("no sweep has ended");
    }

    /// How many laps the size stays as it is, up to `limit`.
    fn laps_unmoved(&mut self, limit: usize, rate: f64, noise: f64) -> usize {
        let reserve = CAPACITY - self.tuner.size();
        let laps = 0..limit;
        laps.take_while(|_| self.lap(rate, noise) == reserve)
            .count()
    }
}

fn settled_at(best: f64, seed: u64) -> Simulation {
    let mut simulation = Simulation::new(Method::Automatic, seed);
    simulation.until_swept(peak_at(best), |_| 0.03);
    simulation
}

fn sweep(round_trip: bool) -> Simulation {
    let method = Method::Sweep {
        laps: 2,
        step: 1500,
        round_trip,
    };
    Simulation::new(method, 0)
}

#[test]
fn a_sweep_steps_every_n_laps_reports_once_and_stays() {
    let mut simulation = sweep(false);
    let rates = [1000.0, 2000.0, 4000.0, 4000.0, 500.0, 100.0, 1.0, 1.0];
    let reserves = rates.map(|rate| simulation.lap_with(rate, 0.0));
    assert_eq!(reserves, [0, 1500, 1500, 3000, 3000, 3000, 3000, 3000]);

    let table = simulation.tuner.take_table().unwrap();
    let rows: Vec<_> = (table.rows().iter())
        .map(|row| (row.size, row.rates.mean(), row.rates.variance()))
        .collect();
    let expected = [(4096, 1500.0, 5e5), (2596, 4000.0, 0.0), (1096, 300.0, 8e4)];
    assert_eq!(rows, expected);
    assert_eq!(simulation.laps_unmoved(20, 1.0, 0.0), 20);
    assert_eq!(simulation.tuner.take_table(), None);
}

#[test]
fn a_round_trip_starts_over_with_an_empty_table() {
    let mut simulation = sweep(true);
    for rate in [1000.0, 2000.0] {
        let reserves = [(); 6].map(|()| simulation.lap(rate, 0.0));
        assert_eq!(reserves, [0, 1500, 1500, 3000, 3000, 0]);
        let first = simulation.tuner.take_table().unwrap().rows()[0].rates;
        assert_eq!((first.count(), first.mean()), (2, rate));
    }
}

#[test]
fn the_best_size_is_found_despite_noise() {
    for (noise, least_share, least_mean_share) in [(0.03, 0.95, 0.99), (0.1, 0.85, 0.97)] {
        for best in [1.0, 11.0, 90.0, 700.0, 4096.0] {
            let rate = peak_at(best);
            let shares = SEEDS.map(|seed| {
                let mut simulation = Simulation::new(Method::Automatic, seed);
                simulation.until_swept(&rate, |_| noise);
                let share = rate(simulation.tuner.size()) / rate(best as u32);
                assert!(share >= least_share, "{share} at {best}, seed {seed}");
                share
            });
            let mean_share = shares.sum::<f64>() / SEEDS.end as f64;
            assert!(mean_share >= least_mean_share, "{mean_share} at {best}");
        }
    }
}

#[test]
fn the_edge_of_a_cliff_is_found() {
    let rate = |size| f64::from(size) * if size <= 700 { 100.0 } else { 5.0 };
    for seed in SEEDS {
        let mut simulation = Simulation::new(Method::Automatic, seed);
        simulation.until_swept(rate, |_| 0.03);
        let size = simulation.tuner.size();
        assert!((665..=700).contains(&size), "{size}, seed {seed}");
    }
}

#[test]
fn where_only_the_variance_grows_a_small_size_wins() {
    let rate = |size: u32| 1e5 * (f64::from(size) / 64.0).min(1.0);
    let noise = |size: u32| 0.003 * f64::from(size).sqrt();
    let small = SEEDS.filter(|&seed| {
        let mut simulation = Simulation::new(Method::Automatic, seed);
        simulation.until_swept(rate, noise);
        (60..=256).contains(&simulation.tuner.size())
    });
    // Now and then a large size is lucky by more than two standard errors.
    let count = small.count() as u64;
    assert!(count >= SEEDS.end * 8 / 10, "{count}");
}

#[test]
fn the_best_size_is_followed_when_it_moves() {
    for seed in SEEDS {
        let mut simulation = settled_at(90.0, seed);
        for best in [1500.0, 20.0] {
            let rate = peak_at(best);
            simulation.until_swept(&rate, |_| 0.03);
            let share = rate(simulation.tuner.size()) / rate(best as u32);
            assert!(share >= 0.95, "{share} at {best}, seed {seed}");
        }
    }
}

#[test]
fn noise_and_a_short_stall_start_no_sweep_but_age_does() {
    for seed in SEEDS {
        let mut simulation = settled_at(90.0, seed);
        let rate = peak_at(90.0)(simulation.tuner.size());
        assert_eq!(simulation.laps_unmoved(8, rate / 10.0, 0.0), 8);
        let laps = simulation.laps_unmoved(10_000, rate, 0.05);
        assert!((8000..10_000).contains(&laps), "{laps}, seed {seed}");
    }
}

#[test]
fn a_slow_source_moves_nothing() {
    let mut fresh = Simulation::new(Method::Automatic, 0);
    assert!((0..MAX_LAPS).all(|_| fresh.lap_with(10.0, 0.0) == 0));

    let mut settled = settled_at(90.0, 0);
    let reserve = CAPACITY - settled.tuner.size();
    assert!((0..MAX_LAPS).all(|_| settled.lap_with(10.0, 0.0) == reserve));
}

#[test]
fn pressure_halves_the_size_until_the_ring_is_harmless() {
    let mut simulation = Simulation::new(Method::Automatic, 0);
    simulation.heap_pressed = true;
    let sizes = [(); 8].map(|()| CAPACITY - simulation.lap(1e5, 0.0));
    assert_eq!(sizes, [2048, 1024, 512, 256, 128, 64, 64, 64]);

    simulation.record_bytes = 1 << 20;
    let sizes = [(); 8].map(|()| CAPACITY - simulation.lap(1e5, 0.0));
    assert_eq!(sizes, [32, 16, 8, 4, 2, 1, 1, 1]);
}

#[test]
fn the_size_returns_after_pressure_and_later_each_time() {
    let mut simulation = settled_at(700.0, 0);
    let one_lap_a_second = f64::from(CAPACITY);
    for calm_seconds in [5, 10, 20] {
        simulation.heap_pressed = true;
        simulation.lap(one_lap_a_second, 0.0);
        simulation.heap_pressed = false;
        let laps = simulation.laps_unmoved(100, one_lap_a_second, 0.0);
        assert_eq!(laps, calm_seconds);
    }
    simulation.until_swept(peak_at(700.0), |_| 0.03);
    assert!((500..1000).contains(&simulation.tuner.size()));
}
