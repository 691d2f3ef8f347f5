//! What an operation reads and writes does not grow with its collection.

use spillway_engine::store::{PartitionId, batch};

use crate::{LISTS, MAPS, Subject};

const DIRECTORY: u16 = MAPS.state + 2;

/// The bytes that a checkpoint would upload for `work`.
fn changed_by(subject: &Subject, work: impl FnOnce()) -> usize {
    let since = subject.store.raise_epoch().unwrap();
    work();
    let mut view = subject.store.freeze(&[0, 1, 2, 3], since).unwrap();
    let bytes_of = |state| {
        let batches = std::iter::from_fn(|| {
            view.next_batch(PartitionId {
                state,
                group: crate::GROUP,
            })
            .unwrap()
        });
        batches.map(|batch| batch.len()).sum::<usize>()
    };
    (0..4).map(bytes_of).sum()
}

fn filled() -> Subject {
    let subject = Subject::new(1 << 20);
    subject.store.log_deletions().unwrap();
    for number in 0..2000_u32 {
        subject
            .store
            .append(LISTS, b"key", &[7; 200], false)
            .unwrap();
        subject.put(b"key", &number.to_be_bytes(), &[7; 200]);
    }
    subject
}

#[test]
fn an_append_reads_the_head_and_writes_one_chunk() {
    let subject = filled();
    let reads = subject.reads();
    let append = || {
        _ = subject
            .store
            .append(LISTS, b"key", &[8; 200], false)
            .unwrap()
    };
    assert!((200..300).contains(&changed_by(&subject, append)));
    assert_eq!(subject.reads(), reads + 1);
}

#[test]
fn short_additions_share_chunks() {
    let subject = Subject::new(1 << 20);
    for _ in 0..5000 {
        subject.store.append(LISTS, b"key", &[7; 8], false).unwrap();
    }
    assert!(subject.chunks(b"key", None).unwrap().1.len() < 100);
}

#[test]
fn reads_change_nothing() {
    let subject = filled();
    let read = || {
        assert!(subject.list(b"key").is_some());
        assert_eq!(subject.entries(b"key", None).unwrap().1.len(), 2000);
    };
    assert_eq!(changed_by(&subject, read), 0);
}

#[test]
fn a_list_that_comes_back_longer_keeps_its_chunks() {
    let subject = filled();
    let inline = [vec![0], subject.list(b"key").unwrap(), b",new".to_vec()].concat();
    let put = || {
        _ = subject
            .store
            .put_collection(LISTS, b"key", &inline, None)
            .unwrap()
    };
    assert!((1..600).contains(&changed_by(&subject, put)));
    assert_eq!(subject.list(b"key").unwrap(), inline[1..]);
}

#[test]
fn a_put_writes_one_element() {
    let subject = filled();
    let put = || subject.put(b"key", &5_u32.to_be_bytes(), &[8; 200]);
    assert!((200..250).contains(&changed_by(&subject, put)));
}

#[test]
fn keys_are_sorted_only_once_their_order_is_wanted() {
    let subject = filled();
    assert_eq!(subject.store.state_bytes(DIRECTORY).unwrap(), 0);
    assert!(subject.entries(b"key", None).unwrap().1.is_sorted());
    assert!(subject.store.state_bytes(DIRECTORY).unwrap() > 0);
}

#[test]
fn the_later_of_two_equal_keys_in_a_restored_map_counts() {
    let (subject, mut inline) = (Subject::new(1 << 20), vec![0]);
    batch::push(&mut inline, b"twin", b"first");
    batch::push(&mut inline, b"twin", b"second");
    subject.store.put(MAPS, b"key", &inline, None).unwrap();
    assert_eq!(subject.get(b"key", b"twin").unwrap(), b"second");
    let (_, entries) = subject.entries(b"key", None).unwrap();
    assert_eq!(entries, [(b"twin".to_vec(), b"second".to_vec())]);
    assert!(
        !subject
            .store
            .map_remove(MAPS, b"key", b"twin")
            .unwrap()
            .exists
    );
}

#[test]
fn a_large_map_is_not_worth_loading_until_its_uses_have_cost_as_much() {
    let subject = filled();
    let is_costly = |key: &[u8]| {
        let outcome = subject.store.map_get(MAPS, key, b"absent", |_| {});
        outcome.unwrap().is_costly
    };
    // Its 2,000 puts have paid for a third.
    assert!((0..2000).all(|_| is_costly(b"key")));
    for _ in 0..3 {
        subject.entries(b"key", None).unwrap();
    }
    assert!(!is_costly(b"key"));

    subject.put(b"short", b"one", b"element");
    assert!(!is_costly(b"short"));
}

#[test]
fn a_map_that_has_shrunk_is_cheap_to_load_again() {
    let subject = filled();
    for number in 2000..20_000_u32 {
        subject.put(b"key", &number.to_be_bytes(), &[7; 8]);
    }
    let remove = |number: u32| {
        subject
            .store
            .map_remove(MAPS, b"key", &number.to_be_bytes())
    };
    assert!(remove(0).unwrap().is_costly);
    // These uses alone would pay for half of what it had.
    (1..12_000).for_each(|number| _ = remove(number).unwrap());
    assert!(!remove(12_000).unwrap().is_costly);
}
