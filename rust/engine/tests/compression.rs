//! What is compressed, how long dictionaries live, and how compressed values pass through checkpoints.

use std::collections::BTreeMap;

use fastrand::Rng;
use spillway_engine::store::{
    BlockKind, Compression, Error, PartitionId, SlotMemory, Store, View, batch,
};
use spillway_engine::{DiskQuota, SpillOptions};
use tempfile::TempDir;

const ID: PartitionId = PartitionId { state: 0, group: 0 };

fn open(compression: Compression, memory_bytes: usize) -> (Store, TempDir) {
    let dir = tempfile::tempdir().unwrap();
    let options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
    let store = Store::open_seeded(&SlotMemory::new(memory_bytes), &options, 1).unwrap();
    store.set_compression(compression).unwrap();
    (store, dir)
}

fn name(key: u32) -> String {
    let mut rng = Rng::with_seed(key.into());
    (0..12).map(|_| rng.alphabetic()).collect()
}

fn event(key: u32, shop: &str) -> Vec<u8> {
    let url = format!("https://{shop}.example.com/products/{}", key % 977);
    let agent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)";
    format!(
        r#"{{"user":"{}","url":"{url}","agent":"{agent}","referrer":"{url}"}}"#,
        name(key)
    )
    .into()
}

fn fill(store: &Store, keys: impl Iterator<Item = u32>, value: impl Fn(u32) -> Vec<u8>) {
    keys.for_each(|key| {
        store
            .put(ID, &key.to_be_bytes(), &value(key), None)
            .unwrap()
    });
}

fn read(store: &Store, key: u32) -> Result<Option<Vec<u8>>, Error> {
    store.get(ID, &key.to_be_bytes(), |found| found.value.to_vec())
}

fn stored_share(store: &Store) -> f64 {
    let stats = store.stats().unwrap();
    (stats.memory_bytes + stats.file_bytes) as f64 / stats.live.bytes as f64
}

fn dictionaries(view: &View) -> BTreeMap<u8, Vec<u8>> {
    (1..=u8::MAX)
        .filter_map(|number| Some((number, view.dictionary(0, number)?.to_vec())))
        .collect()
}

fn remembers(store: &Store, text: &str) -> bool {
    let all = dictionaries(&store.freeze(&[0], 0).unwrap());
    all.values()
        .any(|it| it.windows(text.len()).any(|run| run == text.as_bytes()))
}

fn restore(from: &Store, to: &Store) -> usize {
    let mut view = from.freeze(&[0], 0).unwrap();
    let blocks: Vec<_> = std::iter::from_fn(|| view.next_tagged(ID).unwrap()).collect();
    let mut restorer = to.restorer().unwrap();
    for (number, bytes) in dictionaries(&view) {
        restorer.add_dictionary(0, number, &bytes).unwrap();
    }
    for block in &blocks {
        assert!(restorer.load(ID, BlockKind::TaggedWrites, block).unwrap());
    }
    restorer.end_file().unwrap();
    blocks.iter().map(Vec::len).sum()
}

#[test]
fn values_shrink_only_once_memory_is_short_and_only_if_they_can() {
    let noise = |key| {
        let mut rng = Rng::with_seed(u64::from(key));
        (0..200).map(|_| rng.u8(..)).collect()
    };
    let share = |compression, memory_bytes, value: &dyn Fn(u32) -> Vec<u8>| {
        let (store, _dir) = open(compression, memory_bytes);
        fill(&store, 0..50_000, value);
        assert!((0..50_000).all(|key| read(&store, key).unwrap() == Some(value(key))));
        stored_share(&store)
    };
    let events = |key| event(key, "shop");
    assert!(share(Compression::Auto, 1 << 20, &events) < 0.4);
    assert!(share(Compression::Auto, 64 << 20, &events) > 1.0);
    assert!(share(Compression::Off, 1 << 20, &events) > 1.0);
    assert!(share(Compression::Auto, 1 << 20, &noise) > 1.0);
}

#[test]
fn a_dictionary_has_what_entries_share_and_nothing_of_a_single_one() {
    let (store, _dir) = open(Compression::Auto, 0);
    for round in 0..100 {
        fill(&store, 0..1, |key| event(key, &"s".repeat(round)));
    }
    fill(&store, 0..1000, |key| event(key, "shop"));
    assert!(remembers(&store, "AppleWebKit/537.36"));
    assert!((0..1000).all(|key| !remembers(&store, &name(key)[3..9])));
}

#[test]
fn a_few_old_records_do_not_keep_a_dictionary_and_do_not_count_as_changed() {
    let (store, _dir) = open(Compression::Auto, 1 << 20);
    fill(&store, 0..20_000, |key| event(key, "oldshop"));
    fill(&store, 20_000..21_000, |key| event(key, "newshop"));
    store.log_deletions().unwrap();
    let since = store.raise_epoch().unwrap();
    while store.clean().unwrap() {}
    assert!(remembers(&store, "oldshop"));

    (0..20_000_u32).for_each(|key| _ = store.remove(ID, &key.to_be_bytes()).unwrap());
    while store.clean().unwrap() {}
    assert!(!remembers(&store, "oldshop"));
    assert!((20_000..21_000).all(|key| read(&store, key).unwrap() == Some(event(key, "newshop"))));
    fill(&store, 20_000..21_000, |key| event(key, "newshop"));
    let mut changes = store.freeze(&[0], since).unwrap();
    assert!(std::iter::from_fn(|| changes.next_batch(ID).unwrap()).all(|it| it.is_empty()));

    (20_000..21_000_u32).for_each(|key| _ = store.remove(ID, &key.to_be_bytes()).unwrap());
    while store.clean().unwrap() {}
    assert!(dictionaries(&store.freeze(&[0], 0).unwrap()).is_empty());
}

#[test]
fn values_that_shrink_to_almost_nothing_come_in_bounded_batches() {
    let (store, _dir) = open(Compression::Eager, 8 << 20);
    fill(&store, 0..5000, |_| vec![0; 20_000]);
    assert!(stored_share(&store) < 0.02);
    let (restored, _other_dir) = open(Compression::Auto, 8 << 20);
    restore(&store, &restored);
    for store in [store, restored] {
        assert!(store.peek(ID).unwrap().len() < 3 << 20);
        let mut view = store.freeze(&[0], 0).unwrap();
        let lengths: Vec<_> =
            std::iter::from_fn(|| Some(view.next_batch(ID).unwrap()?.len())).collect();
        assert!(lengths.iter().all(|&len| len < 3 << 20));
        assert_eq!(lengths.iter().sum::<usize>(), 5000 * 20_008);
    }
}

#[test]
fn rare_large_values_shrink_among_small_ones_that_do_not() {
    let value = |key: u32| match key % 200 {
        0 => event(key, "shop").repeat(2000 + key as usize),
        _ => (0..5)
            .flat_map(|part| name(5 * key + part).into_bytes())
            .collect(),
    };
    let (store, _dir) = open(Compression::Auto, 1 << 20);
    fill(&store, 0..20_000, value);
    let (restored, _other_dir) = open(Compression::Auto, 1 << 20);
    restore(&store, &restored);
    for store in [store, restored] {
        assert!(stored_share(&store) < 0.2, "{}", stored_share(&store));
        assert!((0..20_000).all(|key| read(&store, key).unwrap() == Some(value(key))));
    }
}

#[test]
fn a_snapshot_compresses_what_the_store_has_not_and_a_restore_keeps_that() {
    let (store, _dir) = open(Compression::Auto, 64 << 20);
    fill(&store, 0..50_000, |key| event(key, "shop"));
    for (compression, shares) in [(Compression::Auto, 0.0..0.4), (Compression::Off, 1.0..1.3)] {
        let (restored, _dir) = open(compression, 1 << 20);
        let bytes = restore(&store, &restored);
        assert!((bytes as u64) < store.stats().unwrap().live.bytes / 3);
        assert_eq!(restored.stats().unwrap().live, store.stats().unwrap().live);
        assert!(shares.contains(&stored_share(&restored)));
        assert!((0..50_000).all(|key| read(&restored, key).unwrap() == Some(event(key, "shop"))));
    }
}

#[test]
fn more_dictionaries_than_a_state_has_numbers_are_restored() {
    let (restored, _dir) = open(Compression::Auto, 64 << 20);
    let value = |key| event(key, &name(key / 1000).repeat(2));
    for part in 0..300 {
        let (store, _dir) = open(Compression::Auto, 64 << 20);
        fill(&store, part * 1000..(part + 1) * 1000, value);
        restore(&store, &restored);
    }
    assert_eq!(dictionaries(&restored.freeze(&[0], 0).unwrap()).len(), 255);
    assert!((0..300_000).all(|key| read(&restored, key).unwrap() == Some(value(key))));
}

#[test]
fn a_forged_value_is_refused_or_fails_its_read() {
    let load = |value: &[u8]| {
        let (store, _dir) = open(Compression::Auto, 1 << 20);
        let (mut restorer, mut block) = (store.restorer().unwrap(), Vec::new());
        (0..5000_u32).for_each(|key| batch::push(&mut block, &key.to_be_bytes(), value));
        restorer.add_dictionary(0, 1, b"dictionary").unwrap();
        let is_taken = restorer.load(ID, BlockKind::TaggedWrites, &block).unwrap();
        restorer.end_file().unwrap();
        is_taken.then(|| read(&store, 7).unwrap_err().to_string())
    };
    for refused in [&[][..], &[1], &[1, 3, 0x30, 1, 2, 3], &[2, 40, 0]] {
        assert_eq!(load(refused), None);
    }
    assert!(
        load(&[1, 40, 0xff, 9])
            .unwrap()
            .contains("cannot be decompressed")
    );
}
