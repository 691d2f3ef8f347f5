//! Collections that have been cleared, are too large for the heap, or have keys by hash code.

use spillway_engine::store::batch;

use crate::{LISTS, MAPS, NO_NUMBER, Subject};

fn with_map(entries: u32) -> Subject {
    let subject = Subject::new(1 << 20);
    (0..entries).for_each(|number| subject.put(b"key", &number.to_be_bytes(), &[7; 50]));
    subject
}

#[test]
fn a_cleared_collection_is_read_by_its_number_until_it_is_released() {
    let subject = with_map(500);
    for _ in 0..500 {
        subject
            .store
            .append(LISTS, b"key", &[7; 200], false)
            .unwrap();
    }
    let (list, map) = (
        subject.chunks(b"key", None).unwrap(),
        subject.entries(b"key", None).unwrap(),
    );
    assert!(list.0 != NO_NUMBER && map.0 != NO_NUMBER);
    for id in [LISTS, MAPS] {
        assert!(
            !subject
                .store
                .clear_collection(id, b"key", true)
                .unwrap()
                .exists
        );
    }
    subject.store.append(LISTS, b"key", b"new", false).unwrap();
    assert_eq!(subject.list(b"key").unwrap(), b"new");
    assert!(subject.entries(b"key", None).is_none());
    assert!(subject.chunks(b"key", Some(list.0)).unwrap() == list);
    assert!(subject.entries(b"key", Some(map.0)).unwrap() == map);
    subject.purge();
    assert!(subject.chunks(b"key", Some(list.0)).is_none());
    assert_eq!(subject.store.stats().unwrap().live.entries, 1);
}

#[test]
fn writes_alone_purge_what_was_cleared() {
    let subject = with_map(2000);
    subject.store.clear_collection(MAPS, b"key", false).unwrap();
    assert!(subject.store.stats().unwrap().live.entries > 1000);
    (0..600).for_each(|_| subject.put(b"other", b"map key", b"element"));
    assert_eq!(subject.store.stats().unwrap().live.entries, 1);
}

#[test]
fn an_oversize_map_is_not_offered_for_loading_until_it_has_shrunk() {
    let subject = with_map(2000);
    let store = &subject.store;
    assert!(
        store
            .mark_oversize(MAPS, b"key", 20_000, 60_000)
            .unwrap()
            .is_oversize
    );
    assert_eq!(store.stats().unwrap().loadable.entries, 0);
    assert!(store.loadable_states().unwrap().is_empty());
    subject.put(b"small", b"map key", b"element");
    assert_eq!(store.stats().unwrap().loadable.entries, 1);
    let loadable = store.loadable_collections(MAPS).unwrap();
    assert!(batch::records(&loadable).map(|(key, _)| key).eq([b"small"]));

    let remove = |number: u32| {
        store
            .map_remove(MAPS, b"key", &number.to_be_bytes())
            .unwrap()
    };
    (0..1500).for_each(|number| assert!(remove(number).is_oversize));
    (1500..1990).for_each(|number| _ = remove(number));
    assert!(!remove(1990).is_oversize);
    assert_eq!(store.stats().unwrap().loadable.entries, 2);
}

#[test]
fn keys_are_found_by_hash_code_for_as_long_as_the_map_has_them() {
    let subject = with_map(300);
    let (store, mut keys) = (&subject.store, Vec::new());
    assert!(
        !store
            .keys_with_hash(MAPS, b"key", 0, &mut keys)
            .unwrap()
            .found
    );
    for number in 0..300_i32 {
        store
            .note_key_hash(MAPS, b"key", &number.to_be_bytes(), -(number / 3))
            .unwrap();
    }
    store
        .map_remove(MAPS, b"key", &31_i32.to_be_bytes())
        .unwrap();
    assert!(
        store
            .keys_with_hash(MAPS, b"key", -10, &mut keys)
            .unwrap()
            .found
    );
    assert!(
        batch::records(&keys)
            .map(|(key, _)| key)
            .eq([30_i32, 32].map(i32::to_be_bytes))
    );
    assert_eq!(subject.entries(b"key", None).unwrap().1.len(), 299);
    store.clear_collection(MAPS, b"key", false).unwrap();
    subject.purge();
    assert_eq!(store.stats().unwrap().live.bytes, 0);
}

#[test]
fn maps_that_a_read_splits_and_a_write_clears_do_not_pile_up() {
    let (subject, mut inline) = (Subject::new(1 << 20), vec![0]);
    (0..100_u32).for_each(|key| batch::push(&mut inline, &key.to_be_bytes(), &[7; 200]));
    for window in 0..500_u32 {
        let key = window.to_be_bytes();
        subject
            .store
            .put_collection(MAPS, &key, &inline, None)
            .unwrap();
        assert!(subject.entries(&key, None).unwrap().0 != NO_NUMBER);
        subject.store.clear_collection(MAPS, &key, true).unwrap();
    }
    assert!(subject.store.stats().unwrap().live.entries < 40 * 100);
}

#[test]
fn lists_that_expire_do_not_end_the_reading_of_a_cleared_map() {
    let subject = with_map(500);
    let (store, map) = (&subject.store, subject.entries(b"key", None).unwrap());
    store.clear_collection(MAPS, b"key", true).unwrap();
    for key in (0..100_u32).map(u32::to_be_bytes) {
        (0..2).for_each(|_| _ = store.append(LISTS, &key, b"element", true).unwrap());
        (0..2).for_each(|chunk| _ = store.replace_chunk(LISTS, &key, chunk, &[], false).unwrap());
        assert!(subject.list(&key).is_none());
    }
    assert!(subject.entries(b"key", Some(map.0)).unwrap() == map);
}
