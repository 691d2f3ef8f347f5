//! The hottest and the largest keys, against known distributions.

use spillway_engine::insight::{Census, HotKeys};
use spillway_engine::store::{PartitionId, SlotMemory, Store};
use spillway_engine::{DiskQuota, SpillOptions};

mod draws;

/// Samples the accesses to one state as Java does.
struct Job {
    hot_keys: HotKeys,
    now_ms: u64,
    gap: u32,
    passed: u32,
    samples: u64,
}

impl Job {
    fn new() -> Self {
        Self {
            hot_keys: HotKeys::new(0),
            now_ms: 0,
            gap: 0,
            passed: 0,
            samples: 0,
        }
    }

    fn run(&mut self, seconds: u64, per_second: u64, mut next_key: impl FnMut() -> u64) {
        for _ in 0..seconds {
            for _ in 0..per_second {
                self.passed += 1;
                if self.passed >= self.gap {
                    let accesses = std::mem::take(&mut self.passed);
                    self.gap = self.hot_keys.sample(0, &next_key().to_be_bytes(), accesses);
                    self.samples += 1;
                }
            }
            self.now_ms += 1000;
            self.hot_keys.survey(self.now_ms);
        }
    }

    fn hottest(&self) -> Vec<(u64, f64)> {
        let number = |key: &[u8]| u64::from_be_bytes(key.try_into().unwrap());
        let keys = self.hot_keys.of(0);
        keys.iter().map(|it| (number(it.key), it.share)).collect()
    }
}

#[test]
fn the_first_ranks_of_a_zipf_distribution_are_found_with_their_shares() {
    let keys = 1_000_000;
    let mut job = Job::new();
    job.run(120, 500_000, draws::zipf(keys));

    let harmonic: f64 = (1..=keys).map(|rank| 1.0 / rank as f64).sum();
    let hottest = job.hottest();
    assert_eq!(hottest.len(), 5);
    for (rank, (key, share)) in (0..).zip(hottest) {
        let expected = 1.0 / (rank + 1) as f64 / harmonic;
        assert!(
            key == rank && (share - expected).abs() < 0.005,
            "{key} has {share}"
        );
    }
}

#[test]
fn uniform_access_has_no_hot_key_and_costs_the_same_at_any_speed() {
    for per_second in [10_000, 5_000_000] {
        let mut job = Job::new();
        job.run(10, per_second, draws::uniform(100_000));
        assert_eq!(job.hottest(), []);
        assert!(job.samples < 15_000, "{} samples", job.samples);
    }
}

#[test]
fn a_slow_job_is_counted_exactly() {
    let mut job = Job::new();
    let mut keys = [1, 1, 1, 2].into_iter().cycle();
    job.run(10, 8, || keys.next().unwrap());
    let rounded = |(key, share): (u64, f64)| (key, (share * 1e6).round() / 1e6);
    assert!(
        job.hottest()
            .into_iter()
            .map(rounded)
            .eq([(1, 0.75), (2, 0.25)])
    );
}

#[test]
fn a_key_that_cools_leaves_the_list() {
    let mut job = Job::new();
    job.run(60, 10_000, || 1);
    job.run(30, 10_000, || 2);
    assert!(job.hottest().iter().map(|it| it.0).eq([2, 1]));
    job.run(150, 10_000, || 2);
    assert!(job.hottest().iter().map(|it| it.0).eq([2]));
}

#[test]
fn long_keys_thin_the_sample_out_and_are_not_kept() {
    let mut hot_keys = HotKeys::new(0);
    let gaps = (0..3).map(|_| hot_keys.sample(0, &vec![0; 1 << 20], 1));
    assert!(gaps.max().unwrap() > 100);
    assert!(hot_keys.of(0).is_empty());
}

fn group(group: u16) -> PartitionId {
    PartitionId { state: 0, group }
}

fn largest(census: &Census) -> Vec<(&[u8], u64)> {
    let keys = census.of(0).iter();
    keys.map(|it| (&it.key[..], it.bytes)).collect()
}

#[test]
fn outlines_have_every_live_record_once_and_count_as_no_reads() {
    let dir = tempfile::tempdir().unwrap();
    let files = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
    let store = Store::open(&SlotMemory::new(1 << 20), &files).unwrap();
    let long_key = vec![7; 300_000];
    let mut expected = vec![(b"long".to_vec(), 3_000_004), (vec![7; 16], 300_001)];
    store
        .put(group(0), b"long", &vec![1; 3_000_000], None)
        .unwrap();
    store.put(group(0), &long_key, b"v", None).unwrap();
    for number in 0..20_000u32 {
        let (key, len) = (number.to_be_bytes(), number as usize % 500);
        store.put(group(0), &key, &vec![0; len], None).unwrap();
        match number % 3 {
            0 => drop(store.remove(group(0), &key).unwrap()),
            _ => expected.push((key.to_vec(), 4 + len as u64)),
        }
    }
    let before = store.stats().unwrap();
    assert!(before.file_bytes > 0 && before.garbage_bytes > 0);

    let (mut seen, mut next) = (Vec::new(), Some(0));
    while let Some(from) = next {
        next = store
            .outline(group(0), from, |it| {
                seen.push((it.key[..it.key.len().min(16)].to_vec(), it.bytes));
            })
            .unwrap();
    }

    seen.sort();
    expected.sort();
    assert!(seen == expected);
    assert_eq!(store.stats().unwrap(), before);
}

#[test]
fn a_head_has_the_size_of_its_parts_and_a_recount_replaces_its_group() {
    let mut census = Census::default();
    for part in 0..100_000 {
        census.count_part(if part % 2 == 0 { 9 } else { 10 + part % 2000 }, 10);
    }
    census.count_entry(b"map", 25, Some(9));
    census.count_entry(b"list", 25, Some(11));
    census.count_entry(b"list", 25, Some(11));
    census.finish(group(0), 0);
    for key in 1..=9 {
        census.count_entry(&[key], u64::from(key) * 100, Some(9));
    }
    census.finish(group(1), 0);
    let values: [(&[u8], u64); 4] = [(&[9], 900), (&[8], 800), (&[7], 700), (&[6], 600)];
    assert_eq!(largest(&census)[0], (&b"map"[..], 500_025));
    assert_eq!(largest(&census)[1..], values);

    census.count_entry(b"list", 650, None);
    census.finish(group(0), 0);
    assert_eq!(largest(&census)[..3], values[..3]);
    assert_eq!(largest(&census)[3..], [(&b"list"[..], 650), values[3]]);
}

#[test]
fn groups_are_counted_by_how_much_they_changed_and_unchanged_ones_after_ten_minutes() {
    let mut census = Census::default();
    let mut count = |bytes: [u64; 3], now_ms| {
        let sizes: Vec<_> = (0..).map(group).zip(bytes).collect();
        let plan = census.plan(&sizes, now_ms);
        plan.iter().for_each(|id| census.finish(*id, now_ms));
        plan.iter().map(|id| id.group).collect::<Vec<_>>()
    };
    assert_eq!(count([500, 900, 700], 0), [1, 2, 0]);
    assert_eq!(count([800, 900, 0], 1000), [2, 0]);
    assert_eq!(count([800, 900, 0], 599_999), []);
    assert_eq!(count([800, 900, 0], 600_000), [1]);
}

#[test]
fn a_seed_replays_the_gaps_and_equally_hot_keys_come_in_order() {
    let run = |seed| {
        let mut hot_keys = HotKeys::new(seed);
        let sample = |turn: u32| hot_keys.sample(0, &[(turn % 10) as u8], 1);
        let gaps: Vec<_> = (0..2000).map(sample).collect();
        let listed: Vec<_> = hot_keys.of(0).iter().map(|it| it.key[0]).collect();
        assert_eq!(listed, [0, 1, 2, 3, 4]);
        gaps
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
