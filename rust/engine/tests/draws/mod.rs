//! Seeded streams of keys, numbered from 0.

pub fn uniform(keys: u64) -> impl FnMut() -> u64 {
    let mut rng = fastrand::Rng::with_seed(1);
    move || rng.u64(..keys)
}

/// Key `n` is drawn in proportion to `1 / (n + 1)`.
pub fn zipf(keys: u64) -> impl FnMut() -> u64 {
    let mut total = 0.0;
    let add_rank = |rank| {
        total += 1.0 / rank as f64;
        total
    };
    let sums: Vec<f64> = (1..=keys).map(add_rank).collect();
    let mut rng = fastrand::Rng::with_seed(2);
    move || {
        let point = rng.f64() * total;
        sums.partition_point(|sum| *sum < point) as u64
    }
}
