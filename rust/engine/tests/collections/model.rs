//! Random work on lists and maps. After each round, the changes since the last one are applied to a
//! second store, as a restore would apply them.

use std::collections::BTreeMap;

use fastrand::Rng;
use spillway_engine::store::{BlockKind, Compression, Epoch, PartitionId, batch};

use crate::{LISTS, MAPS, Subject};

const KEYS: u8 = 6;

#[derive(Default)]
struct Model {
    lists: BTreeMap<u8, Vec<Vec<u8>>>,
    maps: BTreeMap<u8, BTreeMap<Vec<u8>, Vec<u8>>>,
}

/// No element is the start of another, as with Flink's serializers.
fn element(rng: &mut Rng) -> Vec<u8> {
    let len = [3, 3, 40, 300, 3000][rng.usize(..5)];
    let mut element: Vec<_> = std::iter::repeat_with(|| rng.u8(b'a'..=b'z'))
        .take(len)
        .collect();
    element.push(b'.');
    element
}

fn map_key(rng: &mut Rng, key: u8) -> Vec<u8> {
    let number = rng.u16(..4 << key);
    number
        .to_be_bytes()
        .repeat(if number % 5 == 4 { 150 } else { 1 })
}

fn change_list(subject: &Subject, lists: &mut BTreeMap<u8, Vec<Vec<u8>>>, rng: &mut Rng) {
    let (store, key) = (&subject.store, rng.u8(..KEYS));
    let list = lists.entry(key).or_default();
    match rng.usize(..20 << key) {
        0 => {
            list.clear();
            store.clear_collection(LISTS, &[key], rng.bool()).unwrap();
        }
        1 => {
            let (stamp, _) = store.take_collection(LISTS, &[key]).unwrap();
            assert_eq!(stamp.is_some(), !list.is_empty());
            if stamp.is_some() {
                let inline = [vec![0], list.join(&b',')].concat();
                store.put_collection(LISTS, &[key], &inline, stamp).unwrap();
            }
        }
        2..5 => {
            list.truncate(list.len().saturating_sub(rng.usize(..2)));
            list.push(element(rng));
            let inline = [vec![0], list.join(&b',')].concat();
            store.put_collection(LISTS, &[key], &inline, None).unwrap();
        }
        5..8 if !list.is_empty() => {
            let (_, mut chunks) = subject.chunks(&[key], None).unwrap();
            let at = rng.usize(..chunks.len());
            chunks[at].1 = if rng.bool() { element(rng) } else { vec![] };
            store
                .replace_chunk(LISTS, &[key], chunks[at].0, &chunks[at].1, rng.bool())
                .unwrap();
            let all = chunks
                .iter()
                .flat_map(|(_, it)| it.split(|&byte| byte == b','));
            *list = all
                .filter(|it| !it.is_empty())
                .map(<[u8]>::to_vec)
                .collect();
        }
        _ => {
            let (added, alone) = (element(rng), rng.usize(..8) == 0);
            let (chunk, _) = store.append(LISTS, &[key], &added, alone).unwrap();
            if alone {
                let (_, chunks) = subject.chunks(&[key], None).unwrap();
                assert_eq!(chunks.last(), Some(&(chunk, added.clone())));
            }
            list.push(added);
        }
    }
}

fn change_map(subject: &Subject, model: &mut Model, rng: &mut Rng) {
    let (store, key) = (&subject.store, rng.u8(..KEYS));
    let (map, map_key) = (model.maps.entry(key).or_default(), map_key(rng, key));
    match rng.usize(..30 << key) {
        0 => {
            map.clear();
            store.clear_collection(MAPS, &[key], rng.bool()).unwrap();
        }
        1 if !map.is_empty() => {
            let (stamp, _) = store.take_collection(MAPS, &[key]).unwrap();
            let mut inline = vec![0];
            map.iter()
                .rev()
                .for_each(|(key, it)| batch::push(&mut inline, key, it));
            store.put_collection(MAPS, &[key], &inline, stamp).unwrap();
        }
        2 => _ = store.mark_oversize(MAPS, &[key], 10_000, 30_000).unwrap(),
        draw if draw % 3 == 0 => {
            let outcome = store.map_remove(MAPS, &[key], &map_key).unwrap();
            assert_eq!(outcome.found, map.remove(&map_key).is_some());
            assert_eq!(outcome.exists, !map.is_empty());
        }
        _ => {
            assert_eq!(subject.get(&[key], &map_key).as_ref(), map.get(&map_key));
            let element = element(rng);
            subject.put(&[key], &map_key, &element);
            map.insert(map_key, element);
        }
    }
}

fn check(subject: &Subject, model: &Model) {
    for (&key, list) in &model.lists {
        assert!(subject.list(&[key]) == (!list.is_empty()).then(|| list.join(&b',')));
    }
    for (&key, map) in &model.maps {
        let entries = subject.entries(&[key], None).map(|(_, entries)| entries);
        assert!(entries == (!map.is_empty()).then(|| map.clone().into_iter().collect()));
    }
}

/// The blocks of a checkpoint's file, and its dictionaries.
#[derive(Default)]
struct File {
    blocks: Vec<(PartitionId, BlockKind, Vec<u8>)>,
    dictionaries: Vec<(u16, u8, Vec<u8>)>,
}

fn write_changes(from: &Subject, since: Epoch) -> File {
    let (mut view, mut file) = (
        from.store.freeze(&[0, 1, 2, 3], since).unwrap(),
        File::default(),
    );
    for id in (0..4).map(|state| PartitionId {
        state,
        group: crate::GROUP,
    }) {
        while let Some(keys) = view.next_deletions(id).unwrap() {
            file.blocks.push((id, BlockKind::Deletes, keys));
        }
        if id.state % 2 == 1 {
            file.blocks.push((id, BlockKind::Drops, view.drops(id)));
        }
        while let Some(records) = view.next_tagged(id).unwrap() {
            file.blocks.push((id, BlockKind::TaggedWrites, records));
        }
        let dictionary = |number| {
            Some((
                id.state,
                number,
                view.dictionary(id.state, number)?.to_vec(),
            ))
        };
        file.dictionaries
            .extend((1..=u8::MAX).filter_map(dictionary));
    }
    file
}

fn restore(chain: &[File]) -> Subject {
    let subject = Subject::new(1 << 20);
    subject.store.set_compression(Compression::Auto).unwrap();
    let mut restorer = subject.store.restorer().unwrap();
    for file in chain.iter().rev() {
        for (state, number, bytes) in &file.dictionaries {
            restorer.add_dictionary(*state, *number, bytes).unwrap();
        }
        for (id, kind, block) in &file.blocks {
            assert!(restorer.load(*id, *kind, block).unwrap());
        }
        restorer.end_file().unwrap();
    }
    subject
}

#[test]
fn collections_and_their_checkpoints_match_the_model() {
    for seed in 0..6 {
        let (mut rng, mut model) = (Rng::with_seed(seed), Model::default());
        let (subject, mut chain) = (Subject::new(64 << (10 + seed)), Vec::new());
        if seed % 2 == 1 {
            subject.store.set_compression(Compression::Eager).unwrap();
        }
        let mut since = subject.store.raise_epoch().unwrap();
        subject.store.log_deletions().unwrap();
        for round in 0..25 {
            for _ in 0..rng.usize(..400) {
                change_list(&subject, &mut model.lists, &mut rng);
                change_map(&subject, &mut model, &mut rng);
            }
            // It may split a long map, which the second store must not do by itself.
            check(&subject, &model);
            let next = subject.store.raise_epoch().unwrap();
            chain.push(write_changes(&subject, std::mem::replace(&mut since, next)));
            if round % 5 == 4 {
                let restored = restore(&chain);
                restored
                    .store
                    .reserve_numbers(subject.store.reserve_numbers(0).unwrap())
                    .unwrap();
                check(&restored, &model);
                subject.purge();
                let parts = |it: &Subject| [1, 3].map(|state| it.store.entries(state).unwrap());
                assert_eq!(parts(&subject), parts(&restored), "seed {seed}");
            }
        }
        for key in 0..KEYS {
            for id in [LISTS, MAPS] {
                subject.store.clear_collection(id, &[key], true).unwrap();
            }
        }
        subject.purge();
        assert_eq!(subject.store.stats().unwrap().live.bytes, 0);
    }
}
