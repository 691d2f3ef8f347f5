//! Sums by key in bounded memory, after Misra and Gries.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;

/// No sum is too high, and none is too low by more than the total over half of `MAX_KEYS`.
#[derive(Default)]
pub(super) struct HeavySums<K, const MAX_KEYS: usize> {
    sums: HashMap<K, f64>,
}

impl<K: Hash + Eq, const MAX_KEYS: usize> HeavySums<K, MAX_KEYS> {
    pub fn add<Q>(&mut self, key: &Q, amount: f64)
    where
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
        K: Borrow<Q>,
    {
        if let Some(sum) = self.sums.get_mut(key) {
            *sum += amount;
            return;
        }
        if self.sums.len() == MAX_KEYS {
            self.drop_lesser_half();
        }
        self.sums.insert(key.to_owned(), amount);
    }

    pub fn get(&self, key: &K) -> f64 {
        self.sums.get(key).copied().unwrap_or(0.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, f64)> {
        self.sums.iter().map(|(key, sum)| (key, *sum))
    }

    pub fn scale(&mut self, factor: f64) {
        self.sums.values_mut().for_each(|sum| *sum *= factor);
    }

    fn drop_lesser_half(&mut self) {
        let mut sums: Vec<_> = self.sums.values().copied().collect();
        let (_, &mut median, _) = sums.select_nth_unstable_by(MAX_KEYS / 2, f64::total_cmp);
        self.sums.retain(|_, sum| {
            *sum -= median;
            *sum > 0.0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_exact_while_the_keys_fit() {
        let mut sums = HeavySums::<u64, 8>::default();
        (0..80).for_each(|n| sums.add(&(n % 8), n as f64));
        assert_eq!([0, 7, 8].map(|key| sums.get(&key)), [360.0, 430.0, 0.0]);
    }

    #[test]
    fn a_heavy_key_outlasts_any_number_of_light_ones() {
        let mut sums = HeavySums::<u64, 64>::default();
        for n in 1..=10_000 {
            sums.add(&n, 9.0);
            sums.add(&0, 1.0);
            assert!(sums.iter().count() <= 64);
        }
        let least = 10_000.0 - 100_000.0 / 32.0;
        assert!((least..=10_000.0).contains(&sums.get(&0)));
    }
}
