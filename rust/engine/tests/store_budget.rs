//! The store inside a budget that is far too small for its index, and the way back from there.

#[path = "../../memory/tests/support/disk.rs"]
mod disk;
mod subject;
#[path = "../../memory/tests/support/warnings.rs"]
mod warnings;

use std::sync::atomic::Ordering::Relaxed;

use spillway_engine::FileAccess;
use spillway_engine::store::{Stamp, batch};

use self::subject::Subject;
use self::warnings::warnings_of;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

#[test]
fn an_index_of_many_times_the_budget_works_with_bounded_writes() {
    for (times, keys, max_written_bytes) in [(4, 130_000, 200), (20, 500_000, 600)] {
        let it = Subject::new(400 * KIB, 4, FileAccess::Mapped);
        let (mut rng, mut versions) = (fastrand::Rng::with_seed(1), vec![0; keys as usize]);
        let mut written = [0; 2];
        let warnings = warnings_of(|| {
            written[0] = it.written_per(keys, || it.fill(keys));
            written[1] = it.written_per(keys, || {
                for key in (0..keys).map(|_| rng.u64(..keys)) {
                    versions[key as usize] += 1;
                    it.put(key, versions[key as usize]);
                }
            });
        });
        println!("{times} times the budget: {written:?} bytes for an insert and an update");
        assert!(it.index_file_bytes() >= times * it.budget_bytes);
        assert!(
            written.iter().all(|&bytes| bytes < max_written_bytes),
            "{written:?}"
        );
        assert!((0..keys).all(|key| it.version(key) == Some(versions[key as usize])));
        assert!(
            matches!(&warnings[..], [line] if line.contains("taskmanager.memory.managed.size"))
        );
    }
}

#[test]
fn a_restore_of_such_an_index_writes_little() {
    let (it, keys) = (Subject::new(400 * KIB, 8, FileAccess::Mapped), 500_000);
    let written_bytes = it.written_per(keys, || {
        for group in 0..it.groups {
            let keys: Vec<_> = (group..keys).step_by(it.groups as usize).collect();
            for some in keys.chunks(4000) {
                let mut records = Vec::new();
                some.iter()
                    .for_each(|key| batch::push(&mut records, &key.to_be_bytes(), &[0; 8]));
                it.store.put_all(it.home(group), &records).unwrap();
                assert!(it.memory.used_bytes() <= it.budget_bytes);
            }
        }
    });
    assert!(it.index_file_bytes() >= 20 * it.budget_bytes);
    assert!(written_bytes < 200, "{written_bytes}");
    assert!((0..keys).all(|key| it.version(key) == Some(0)));
}

#[test]
fn idle_indexes_give_way_and_return_when_the_busy_one_has_gone() {
    let busy = Subject::new(2 * MIB, 4, FileAccess::Mapped);
    let idle: Vec<_> = (0..20).map(|_| busy.neighbour()).collect();
    idle[1..].iter().for_each(|it| it.fill(100));
    idle[0].fill(50_000);
    let many = busy.neighbour();
    many.fill(100_000);
    assert_eq!(many.index_file_bytes(), 0, "records go first");

    busy.fill(300_000);

    assert!(many.index_file_bytes() > 0);
    assert!(busy.store.stats().unwrap().index_bytes as usize > MIB / 4);
    assert!((0..100_000).all(|key| many.version(key) == Some(0)));
    drop((busy, idle));
    while many.store.clean().unwrap() {}
    assert_eq!(many.index_file_bytes(), 0);
}

#[test]
fn the_books_cover_the_rust_heap_and_stay_small() {
    // Tiny key groups first, which share partitions.
    for (groups, keys, budget_bytes, max_heap_bytes) in [
        (32_768, 500_000, 8 * MIB, 2 * MIB),
        (256, 400_000, MIB, MIB / 2),
    ] {
        let it = Subject::new(budget_bytes, groups, FileAccess::Mapped);
        // The table of key groups is fixed by the job, and is not counted.
        it.put(groups - 1, 0);
        let heap = allocation_counter::measure(|| {
            it.fill(keys);
            (0..keys / 3).for_each(|key| it.put(3 * key, 1));
        });
        let heap_bytes = (heap.bytes_current + 12 * heap.count_current) as usize;
        let booked_bytes = it.store.stats().unwrap().bookkeeping_bytes as usize;
        println!("{groups} groups: {heap_bytes} on the heap, {booked_bytes} booked");
        assert!(it.store.stats().unwrap().file_bytes > 0);
        assert!(heap_bytes < max_heap_bytes, "{heap_bytes}");
        assert!(
            heap_bytes.abs_diff(booked_bytes) < heap_bytes / 8,
            "{heap_bytes} {booked_bytes}"
        );
        assert!(
            (0..keys)
                .all(|key| it.version(key) == Some(u8::from(key % 3 == 0 && key < keys / 3 * 3)))
        );
    }
}

#[test]
fn books_that_cannot_fit_are_warned_of_and_the_store_goes_on() {
    let mut it = Subject::new(64 * KIB, 256, FileAccess::Mapped);
    it.budget_bytes = 256 * 1000;
    let warnings = warnings_of(|| it.fill(5000));
    assert!(matches!(&warnings[..], [line] if line.contains("fewer key groups")));
    assert!((0..5000).all(|key| it.version(key) == Some(0)));
}

#[test]
fn records_give_up_their_minimum_while_that_keeps_the_budget() {
    let mut it = Subject::new(256 * KIB, 256, FileAccess::Mapped);
    let budget_bytes = std::mem::replace(&mut it.budget_bytes, MIB) as u64;
    let (mut keys, mut tight_writes) = (0, 0);
    loop {
        it.put(keys, 0);
        keys += 1;
        let stats = it.store.stats().unwrap();
        let other_bytes = stats.bookkeeping_bytes + stats.index_bytes;
        if other_bytes > budget_bytes {
            break;
        }
        assert!(stats.memory_bytes <= budget_bytes, "{stats:?}");
        tight_writes += usize::from(other_bytes > budget_bytes / 32 * 31);
    }
    assert!(tight_writes > 100, "{tight_writes}");
    assert!((0..keys).all(|key| it.version(key) == Some(0)));
}

#[test]
fn with_pread_a_point_read_is_one_small_read_and_one_more_for_an_index_in_files() {
    for (budget_bytes, reads_per_key, bytes_per_key) in [(1500 * KIB, 1, 256), (128 * KIB, 2, 1280)]
    {
        let it = Subject::new(budget_bytes, 4, FileAccess::Pread);
        it.fill(50_000);
        assert_eq!(it.index_file_bytes() > 0, reads_per_key == 2);
        it.traffic.reads.store(0, Relaxed);
        it.traffic.read_bytes.store(0, Relaxed);

        assert!((0..10_000).all(|key| it.version(key) == Some(0)));

        let reads = it.traffic.reads.load(Relaxed);
        let of_records = it.store.stats().unwrap().file_reads as usize;
        let expected = of_records + (reads_per_key - 1) * 10_000;
        assert!(
            of_records > 5000 && reads.abs_diff(expected) < 500,
            "{reads} {expected}"
        );
        assert!(it.traffic.read_bytes.load(Relaxed) <= bytes_per_key * 10_000);
    }
}

#[test]
fn mapped_files_are_read_with_pread_while_they_are_out_of_the_page_cache() {
    let preads_of_a_pass = |it: &Subject, is_uncached| {
        it.traffic.is_uncached.store(is_uncached, Relaxed);
        it.traffic.reads.store(0, Relaxed);
        assert!((0..10_000).all(|key| it.version(key) == Some(0)));
        it.traffic.reads.load(Relaxed)
    };
    for budget_bytes in [1500 * KIB, 128 * KIB] {
        let [mapped, unmapped] = [FileAccess::Mapped, FileAccess::Pread]
            .map(|access| Subject::new(budget_bytes, 4, access));
        mapped.fill(50_000);
        unmapped.fill(50_000);
        let all = preads_of_a_pass(&unmapped, false);

        let [cached, uncached, just_cached, _, long_cached] =
            [false, true, false, false, false].map(|it| preads_of_a_pass(&mapped, it));

        assert_eq!((cached, long_cached), (0, 0));
        assert!(uncached.abs_diff(all) < all / 50, "{uncached} of {all}");
        assert!(just_cached > all / 2, "{just_cached} of {all}");
    }
}

#[test]
fn cleaning_copies_an_extent_out_of_its_file_only_if_that_is_out_of_the_page_cache() {
    let [cached_bytes, uncached_bytes] = [false, true].map(|is_uncached| {
        let it = Subject::new(2 * MIB, 4, FileAccess::Mapped);
        it.fill(100_000);
        let view = it.store.freeze(&[0], 0).unwrap();
        (0..100_000)
            .filter(|key| key % 5 != 0)
            .for_each(|key| it.remove(key));
        drop(view);
        let garbage_bytes = it.store.stats().unwrap().garbage_bytes;
        it.traffic.is_uncached.store(is_uncached, Relaxed);
        it.traffic.read_bytes.store(0, Relaxed);

        (0..4).for_each(|_| assert!(it.store.clean().unwrap()));

        let read_bytes = it.traffic.read_bytes.load(Relaxed);
        assert!(it.store.stats().unwrap().garbage_bytes < garbage_bytes);
        assert!((0..100_000).all(|key| it.version(key) == (key % 5 == 0).then_some(0)));
        read_bytes
    });

    assert_eq!(cached_bytes, 0);
    assert!(uncached_bytes > 128 * KIB, "{uncached_bytes}");
}

#[test]
fn files_go_once_what_is_left_fits_with_room_to_spare() {
    for access in [FileAccess::Mapped, FileAccess::Pread] {
        let it = Subject::new(MIB, 4, access);
        it.fill(150_000);
        assert!(it.index_file_bytes() > 0);
        it.store.raise_epoch().unwrap();
        it.store.log_deletions().unwrap();
        (0..5000).for_each(|key| it.remove(30 * key + 1));
        it.store.raise_epoch().unwrap();
        (0..150_000)
            .filter(|key| key % 50 != 0)
            .for_each(|key| it.remove(key));
        it.store.bound_log(0).unwrap();
        let last = it.store.raise_epoch().unwrap();
        it.store.forget_changes_before(last).unwrap();
        assert!(it.files() > 0);

        let written_bytes = it.written_per(1, || while it.store.clean().unwrap() {});

        assert_eq!(
            (it.store.stats().unwrap().file_bytes, written_bytes),
            (0, 0)
        );
        assert!((0..150_000).all(|key| it.version(key) == (key % 50 == 0).then_some(0)));
        // The background thread may still hold a hole that it is punching.
        assert!((0..60_000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(1));
            it.files() == 0
        }));
    }
}

#[test]
fn idle_work_ends_and_writes_nothing_when_only_a_part_fits() {
    let it = Subject::new(2 * MIB, 4, FileAccess::Mapped);
    let hog = it.neighbour();
    hog.fill(200_000);
    (0..20_000).for_each(|key| {
        it.store
            .put(it.home(key), &key.to_be_bytes(), &[0; 100], None)
            .unwrap()
    });
    drop(hog);
    let before = it.store.stats().unwrap().file_bytes;

    let written_bytes = it.written_per(1, || assert!((0..100).any(|_| !it.store.clean().unwrap())));

    let after = it.store.stats().unwrap().file_bytes;
    assert!(
        written_bytes == 0 && 0 < after && after < before,
        "{before} to {after}"
    );
}

#[test]
fn a_small_log_of_deletions_stays_out_of_files_unless_memory_is_short() {
    let it = Subject::new(MIB, 1, FileAccess::Pread);
    let since = it.store.raise_epoch().unwrap();
    it.store.log_deletions().unwrap();
    for epoch in 0..20_u8 {
        it.store
            .note_deletion(it.home(0), &[epoch], Stamp(0))
            .unwrap();
        it.store.raise_epoch().unwrap();
    }
    assert_eq!(it.files(), 0);

    it.fill(40_000);
    (0..40_000).for_each(|key| it.remove(key));
    assert!(it.store.stats().unwrap().file_bytes > 0);
    while it.store.clean().unwrap() {}

    assert_eq!(it.store.stats().unwrap().file_bytes, 0);
    let keys = it
        .store
        .freeze(&[0], since)
        .unwrap()
        .next_deletions(it.home(0));
    assert_eq!(batch::records(&keys.unwrap().unwrap()).count(), 20);
}

#[test]
fn entries_from_the_heap_are_stored_without_reading_the_files() {
    let reads_for = |stamp| {
        let subject = Subject::new(8 << 20, 1, FileAccess::Pread);
        for key in 0..200_000_u64 {
            let put = (subject.store).put(subject.home(0), &key.to_be_bytes(), &[0; 100], stamp);
            put.unwrap();
        }
        assert_eq!(subject.index_file_bytes(), 0);
        subject.traffic.reads.load(Relaxed)
    };
    assert!(reads_for(None) > 0, "some hashes collide");
    assert_eq!(reads_for(Some(Stamp::born(0))), 0);
}
