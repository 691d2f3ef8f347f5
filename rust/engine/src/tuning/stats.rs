//! A running mean and variance.

/// The mean and the variance of a series, by Welford's method, which stays exact where the values
/// are large beside their differences.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stats {
    count: u32,
    mean: f64,
    squared_deviations: f64,
}

impl Stats {
    /// Takes one more value.
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let deviation = value - self.mean;
        self.mean += deviation / f64::from(self.count);
        self.squared_deviations += deviation * (value - self.mean);
    }

    /// How many values there have been.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Zero without values.
    pub fn mean(self) -> f64 {
        self.mean
    }

    /// The sample variance, which divides by n - 1. Zero for fewer than two values.
    pub fn variance(self) -> f64 {
        self.squared_deviations / f64::from(self.count.max(2) - 1)
    }

    /// The standard error of the difference between the two means.
    pub(super) fn error_against(self, other: Self) -> f64 {
        let squared_error = |stats: Self| stats.variance() / f64::from(stats.count.max(1));
        (squared_error(self) + squared_error(other)).sqrt()
    }
}

#[cfg(test)]
impl FromIterator<f64> for Stats {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut stats = Self::default();
        values.into_iter().for_each(|value| stats.add(value));
        stats
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variance_divides_by_one_less_than_the_count() {
        let stats = Stats::from_iter([2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0]);
        assert_eq!((stats.count(), stats.mean()), (8, 5.0));
        assert!((stats.variance() - 32.0 / 7.0).abs() < 1e-12);
    }

    #[test]
    fn a_large_offset_costs_no_precision() {
        let stats = Stats::from_iter([4.0, 7.0, 13.0, 16.0].map(|value| 1e12 + value));
        assert_eq!((stats.mean(), stats.variance()), (1e12 + 10.0, 30.0));
    }

    #[test]
    fn fewer_than_two_values_have_no_spread() {
        assert_eq!(Stats::default().variance(), 0.0);
        let one = Stats::from_iter([3.0]);
        assert_eq!((one.mean(), one.variance()), (3.0, 0.0));
    }

    #[test]
    fn errors_add_in_squares() {
        let (narrow, wide) = (Stats::from_iter([0.0, 6.0]), Stats::from_iter([0.0, 8.0]));
        assert_eq!(narrow.error_against(wide), 5.0);
    }
}
