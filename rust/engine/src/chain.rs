//! How much of the last checkpoint the next one builds on.
//!
//! An incremental checkpoint is a chain of files: a full one, then changes. The next checkpoint
//! keeps the first few and adds one with everything that has changed since.

use crate::store::Epoch;

/// The longest chain.
pub const MAX_FILES: usize = 64;

/// One file of a chain.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// Its size before compression.
    pub bytes: u64,
    /// The first epoch whose changes it and the files before it lack.
    pub next_epoch: Epoch,
}

/// How many files to keep. None makes the checkpoint a full one.
///
/// `live_bytes` is what a full checkpoint would take, and changes are known from `known_from` on.
pub fn files_to_keep(chain: &[Link], live_bytes: u64, known_from: Epoch) -> usize {
    let can_follow = |kept: usize| kept > 0 && chain[kept - 1].next_epoch >= known_from;
    let bytes_from = |first: usize| chain[first..].iter().map(|link| link.bytes).sum::<u64>();
    // The smaller of the last two changes, so that one merge is not taken for the usual size.
    let expected_bytes = chain
        .iter()
        .skip(1)
        .rev()
        .take(2)
        .map(|link| link.bytes)
        .min();
    if !can_follow(chain.len()) || bytes_from(0) + expected_bytes.unwrap_or(0) > 2 * live_bytes {
        return 0;
    }
    if chain.len() < MAX_FILES {
        return chain.len();
    }
    // Merging only files that are no larger than what follows them rewrites each byte seldom.
    let mut shorter = (1..MAX_FILES).filter(|&kept| can_follow(kept));
    let cheap = |&kept: &usize| chain[kept].bytes <= bytes_from(kept + 1) || kept == MAX_FILES - 1;
    shorter.find(cheap).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIVE: u64 = 1 << 30;

    /// The mean upload and the largest chain, as shares of the live size, and the most files, when
    /// a random `share` of the keys changes in each epoch.
    fn simulate(share: f64, checkpoints: Epoch) -> (f64, f64, usize) {
        let mut chain: Vec<Link> = Vec::new();
        let (mut uploaded, mut largest, mut longest) = (0, 0, 0);
        for next_epoch in 2..checkpoints + 2 {
            chain.truncate(files_to_keep(&chain, LIVE, 1));
            let unchanged = chain.last().map_or(0.0, |last| {
                (1.0 - share).powf(f64::from(next_epoch - last.next_epoch))
            });
            let bytes = (LIVE as f64 * (1.0 - unchanged)) as u64;
            chain.push(Link { bytes, next_epoch });
            uploaded += bytes;
            largest = largest.max(chain.iter().map(|link| link.bytes).sum());
            longest = longest.max(chain.len());
        }
        let of_live = |bytes: u64| bytes as f64 / LIVE as f64;
        (
            of_live(uploaded) / f64::from(checkpoints),
            of_live(largest),
            longest,
        )
    }

    #[test]
    fn small_changes_stay_small_with_all_rewrites() {
        for (share, most) in [(0.0001, 0.001), (0.001, 0.005), (0.01, 0.025), (0.1, 0.21)] {
            let (upload, size, files) = simulate(share, 5000);
            assert!(
                upload < most && size <= 2.01 && files <= MAX_FILES,
                "{share}: {upload} {size} {files}"
            );
        }
    }

    #[test]
    fn a_chain_is_given_up_when_its_changes_are_unknown_or_most_of_it_is_dead() {
        let chain = [2, 5].map(|next_epoch| Link {
            bytes: 100,
            next_epoch,
        });
        assert_eq!(files_to_keep(&chain, 150, 5), 2);
        assert_eq!(files_to_keep(&chain, 150, 6), 0);
        assert_eq!(files_to_keep(&chain, 149, 5), 0);
        assert_eq!(files_to_keep(&[], LIVE, 0), 0);
    }

    #[test]
    fn restored_files_are_kept_together_or_not_at_all() {
        let chain = |restored: Epoch| -> Vec<_> {
            let link = |position: Epoch| Link {
                bytes: 1,
                next_epoch: position.saturating_sub(restored - 1),
            };
            (1..=MAX_FILES as Epoch).map(link).collect()
        };
        assert_eq!(files_to_keep(&chain(10), LIVE, 1), 10);
        assert_eq!(files_to_keep(&chain(64), LIVE, 1), 0);
    }
}
