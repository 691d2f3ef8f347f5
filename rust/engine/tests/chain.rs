//! Chains over many checkpoints, with files that are only counted.

use spillway_engine::chain::{Grain, Link, Plan, Planner};
use spillway_engine::store::{Epoch, SLICES_PER_GROUP};

const LIVE: u64 = 200 << 20;

struct Job {
    group_bytes: Vec<u64>,
    chain: Vec<Link>,
    barrier: Epoch,
}

impl Job {
    fn new(group_bytes: Vec<u64>) -> Self {
        let (chain, barrier) = (Vec::new(), 1);
        let mut job = Self {
            group_bytes,
            chain,
            barrier,
        };
        job.checkpoint(0.0);
        job
    }

    fn even(groups: u64) -> Self {
        Self::new(vec![LIVE / groups; groups as usize])
    }

    fn planner(&self) -> Planner<'_> {
        Planner {
            group_bytes: &self.group_bytes,
            known_from: 1,
            grain: Grain::USUAL,
        }
    }

    /// A random `share` of the keys has changed in each epoch. Returns the upload's share of all.
    fn checkpoint(&mut self, share: f64) -> f64 {
        let Plan {
            kept,
            selection,
            file_ends,
        } = self.planner().follow(&self.chain);
        self.barrier += 1;
        self.chain = self.chain[kept].to_vec();
        let changed = 1.0 - (1.0 - share).powf(f64::from(self.barrier - selection.since));
        let (mut start, mut uploaded) = (0, 0);
        for &end in &file_ends {
            let slices = start * SLICES_PER_GROUP..end * SLICES_PER_GROUP;
            let written = |slice: u32| {
                let bytes = self.group_bytes[(slice / SLICES_PER_GROUP) as usize]
                    / u64::from(SLICES_PER_GROUP);
                bytes as f64
                    * if selection.rewritten.contains(&slice) {
                        1.0
                    } else {
                        changed
                    }
            };
            let bytes = slices.clone().map(written).sum::<f64>() as u64;
            let clip = |slice: u32| slice.clamp(slices.start, slices.end);
            self.chain.push(Link {
                bytes,
                rewritten: clip(selection.rewritten.start)..clip(selection.rewritten.end),
                is_last: Some(&end) == file_ends.last(),
                next_epoch: self.barrier,
            });
            (start, uploaded) = (end, uploaded + bytes);
        }
        self.assert_whole();
        uploaded as f64 / LIVE as f64
    }

    fn assert_whole(&self) {
        let mut is_rewritten = vec![false; self.group_bytes.len() * SLICES_PER_GROUP as usize];
        for slice in self.chain.iter().flat_map(|link| link.rewritten.clone()) {
            is_rewritten[slice as usize] = true;
        }
        assert!(!is_rewritten.contains(&false), "{:?}", self.chain);
    }

    /// The mean and the largest upload, the largest chain, and the most files.
    fn run(mut self, share: f64) -> (f64, f64, f64, usize) {
        const CHECKPOINTS: u32 = 2000;
        let (mut mean, mut peak, mut size, mut files) = (0.0, 0.0_f64, 0, 0);
        for _ in 0..CHECKPOINTS {
            let upload = self.checkpoint(share);
            (mean, peak) = (mean + upload / f64::from(CHECKPOINTS), peak.max(upload));
            size = size.max(self.chain.iter().map(|link| link.bytes).sum());
            files = files.max(self.chain.len());
        }
        (mean, peak, size as f64 / LIVE as f64, files)
    }
}

#[test]
fn small_changes_stay_small_with_all_rewrites() {
    for (share, most) in [(0.0001, 0.001), (0.001, 0.008), (0.01, 0.04), (0.1, 0.27)] {
        let outcome @ (mean, peak, size, files) = Job::even(128).run(share);
        assert!(
            mean < most && size < 2.1 && files <= 80,
            "{share}: {outcome:?}"
        );
        assert!(peak < 0.14_f64.max(3.0 * share), "{share}: {outcome:?}");
    }
}

#[test]
fn one_key_group_is_rewritten_in_steps_too() {
    let mut skewed = vec![0; 128];
    skewed[77] = LIVE;
    for job in [Job::even(1), Job::new(skewed)] {
        let outcome @ (mean, peak, size, _) = job.run(0.01);
        assert!(mean < 0.045 && peak < 0.14 && size < 2.8, "{outcome:?}");
    }
}

#[test]
fn state_that_only_grows_is_not_rewritten() {
    let mut job = Job::even(8);
    for _ in 0..30 {
        job.group_bytes
            .iter_mut()
            .for_each(|bytes| *bytes += *bytes / 10);
        let before = job.chain.len();
        let plan = job.planner().follow(&job.chain);
        assert_eq!((plan.kept, plan.selection.rewritten), (0..before, 0..0));
        job.checkpoint(0.09);
    }
}

#[test]
fn slices_whose_files_cannot_be_kept_are_rewritten() {
    let mut job = Job::even(128);
    job.checkpoint(0.01);
    job.chain.drain(..3);
    assert!((0.18..0.21).contains(&job.checkpoint(0.01)));
    job.chain.truncate(5);
    assert!(job.checkpoint(0.01) > 0.99);
}

#[test]
fn a_chain_is_given_up_when_its_changes_are_unknown_or_most_state_has_gone_or_come() {
    let mut job = Job::even(4);
    let keeps = |planner: Planner<'_>, chain| !planner.follow(chain).kept.is_empty();
    let chain = job.chain.clone();
    assert!(keeps(
        Planner {
            known_from: 2,
            ..job.planner()
        },
        &chain
    ));
    assert!(!keeps(
        Planner {
            known_from: 3,
            ..job.planner()
        },
        &chain
    ));
    job.group_bytes[1..].fill(0);
    assert!(!keeps(job.planner(), &chain));
    job.group_bytes.fill(2 * LIVE);
    assert!(!keeps(job.planner(), &chain));
}

#[test]
fn restored_files_are_not_merged() {
    let mut job = Job::even(8);
    while job.chain.len() < 60 {
        job.checkpoint(0.0001);
    }
    job.chain[..59]
        .iter_mut()
        .for_each(|link| link.next_epoch = 0);
    let plan = job.planner().follow(&job.chain);
    assert_eq!(plan.kept.end, 60);
    assert!(!plan.selection.rewritten.is_empty());
}

#[test]
fn a_large_snapshot_has_a_file_for_each_stream() {
    let file_ends =
        |group_bytes: &[u64]| Job::new(group_bytes.to_vec()).planner().alone().file_ends;
    assert_eq!(file_ends(&[1 << 20; 8]), [8]);
    assert_eq!(file_ends(&[LIVE; 8]), [2, 4, 6, 8]);
    assert_eq!(file_ends(&[0, 3 * LIVE, 0, LIVE, 0]), [3, 5]);
    assert_eq!(file_ends(&[0; 3]), [3]);
}
