//! What a sweep has measured, and which size that speaks for.

use std::fmt;

use super::Stats;

/// A mean is within noise of another if it is lower by at most this many standard errors,
const NOISE_ERRORS: f64 = 2.0;
/// or by at most this share, however exact the two are.
const NOISE_SHARE: f64 = 0.01;

/// One size's records per second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    /// The ring's capacity less its reserve.
    pub size: u32,
    /// One value for each sample.
    pub rates: Stats,
}

impl Row {
    pub(super) fn new(size: u32) -> Self {
        let rates = Stats::default();
        Self { size, rates }
    }

    pub(super) fn is_within_noise_of(self, best: Self) -> bool {
        let noise = NOISE_ERRORS * self.rates.error_against(best.rates);
        best.rates.mean() - self.rates.mean() <= noise.max(NOISE_SHARE * best.rates.mean())
    }
}

/// The sizes of one sweep.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(super) rows: Vec<Row>,
}

impl Table {
    pub(super) fn starting_at(size: u32) -> Self {
        let rows = vec![Row::new(size)];
        Self { rows }
    }

    /// From the largest size down. There is at least one.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(super) fn last(&self) -> Row {
        self.rows[self.rows.len() - 1]
    }

    /// The row with the highest mean.
    pub(super) fn best(&self) -> Row {
        let by_mean = |a: &&Row, b: &&Row| a.rates.mean().total_cmp(&b.rates.mean());
        *self.rows.iter().max_by(by_mean).expect("a row")
    }

    /// The steadiest row whose mean is within noise of the best. Of equals, the smallest.
    pub fn choice(&self) -> Row {
        let best = self.best();
        let rows = self.rows.iter().rev();
        *rows
            .filter(|row| row.is_within_noise_of(best))
            .min_by(|a, b| a.rates.variance().total_cmp(&b.rates.variance()))
            .expect("the best row")
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "    size  samples   mean records/s       variance")?;
        self.rows.iter().try_for_each(|Row { size, rates }| {
            let (count, mean, variance) = (rates.count(), rates.mean(), rates.variance());
            write!(out, "\n{size:8} {count:8} {mean:16.1} {variance:14.3e}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: &[(u32, [f64; 3])]) -> Table {
        let row = |&(size, rates): &(u32, [f64; 3])| Row {
            size,
            rates: Stats::from_iter(rates),
        };
        let rows = rows.iter().map(row).collect();
        Table { rows }
    }

    #[test]
    fn a_steady_size_beats_a_faster_one_only_within_noise() {
        let table = table(&[
            (40, [90.0, 100.0, 110.0]),
            (30, [90.0, 95.0, 100.0]),
            (20, [91.0, 92.0, 93.0]),
            (10, [85.0, 85.0, 85.0]),
        ]);
        assert_eq!((table.best().size, table.choice().size), (40, 20));
    }

    #[test]
    fn of_equals_the_smallest_is_chosen() {
        let table = table(&[(40, [100.0; 3]), (20, [99.5; 3]), (10, [98.0; 3])]);
        assert_eq!(table.choice().size, 20);
    }

    #[test]
    fn the_text_has_a_line_for_each_size() {
        let text = table(&[(40, [90.0, 100.0, 110.0])]).to_string();
        let lines: Vec<Vec<_>> = (text.lines())
            .map(|line| line.split_whitespace().collect())
            .collect();
        assert_eq!(lines[1..], [["40", "3", "100.0", "1.000e2"]]);
    }
}
