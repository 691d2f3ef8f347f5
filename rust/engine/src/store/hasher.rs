//! The hash of a key.

use std::hash::BuildHasher;

use foldhash::SharedSeed;
use foldhash::quality::SeedableRandomState;

/// It is seeded afresh for each store, so hashes must never leave the store.
#[derive(Clone)]
pub(super) struct KeyHasher(SeedableRandomState);

impl KeyHasher {
    pub fn random() -> Self {
        Self(SeedableRandomState::random())
    }

    pub fn seeded(seed: u64) -> Self {
        Self(SeedableRandomState::with_seed(
            seed,
            SharedSeed::global_fixed(),
        ))
    }

    #[inline]
    pub fn hash(&self, key: &[u8]) -> u64 {
        self.0.hash_one(key)
    }
}
