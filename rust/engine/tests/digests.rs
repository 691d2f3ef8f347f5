//! A hot entry is left out of a checkpoint only if the one that it builds on has the same bytes.

use spillway_engine::store::{
    Digests, Epoch, PartitionId, Selection, SlotMemory, Stamp, Store, View, batch,
};
use spillway_engine::{DiskQuota, SpillOptions};
use tempfile::TempDir;

const ID: PartitionId = PartitionId { state: 0, group: 0 };
const KEY: &[u8] = b"key";

struct Backend {
    store: Store,
    digests: Digests,
    _dir: TempDir,
}

struct Checkpoint(View, Epoch);

impl Backend {
    /// It has taken a full checkpoint, at barrier 2, in which the hot entry is `a`.
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let options = SpillOptions::new(vec![dir.path().to_owned()], DiskQuota::new(u64::MAX));
        let store = Store::open(&SlotMemory::new(1 << 20), &options).unwrap();
        store.raise_epoch().unwrap();
        store.log_deletions().unwrap();
        let backend = Self {
            store,
            digests: Digests::new(7),
            _dir: dir,
        };
        assert!(backend.writes(0, Some("a")));
        backend
    }

    fn freeze(&self, selection: impl Into<Selection>) -> Checkpoint {
        let barrier = self.store.raise_epoch().unwrap();
        Checkpoint(self.store.freeze(&[0], selection).unwrap(), barrier)
    }

    fn begin(&self, Checkpoint(mut view, barrier): Checkpoint) -> View {
        view.use_digests(&self.digests, barrier);
        view
    }

    /// Whether a whole checkpoint has the hot entry.
    fn writes(&self, selection: impl Into<Selection>, hot: Option<&str>) -> bool {
        finish(self.begin(self.freeze(selection)), hot)
    }
}

fn finish(mut view: View, hot: Option<&str>) -> bool {
    while view.next_deletions(ID).unwrap().is_some() {}
    while view.next_tagged(ID).unwrap().is_some() {}
    let mut records = Vec::new();
    hot.into_iter()
        .for_each(|value| batch::push(&mut records, KEY, value.as_bytes()));
    !view.tag(ID, &records, true).is_empty()
}

#[test]
fn the_same_bytes_are_left_out_unless_they_are_rewritten() {
    let backend = Backend::new();
    assert!(!backend.writes(2, Some("a")));
    backend.writes(3, None);
    assert!(!backend.writes(4, Some("a")));
    assert!(backend.writes(
        Selection {
            since: 5,
            rewritten: 0..16
        },
        Some("a")
    ));
    assert!(backend.writes(6, Some("b")));
    assert!(backend.writes(7, Some("a")));
}

#[test]
fn what_only_an_aborted_or_a_merged_checkpoint_has_is_written_again() {
    let backend = Backend::new();
    assert!(backend.writes(2, Some("b")));
    assert!(backend.writes(2, Some("b")));
    assert!(!backend.writes(4, Some("b")));
}

#[test]
fn bytes_that_return_after_a_deletion_or_a_change_in_the_store_are_written() {
    let backend = Backend::new();
    backend
        .store
        .note_deletion(ID, KEY, Stamp::born(1))
        .unwrap();
    assert!(backend.writes(2, Some("a")));

    backend.store.put(ID, KEY, b"b", None).unwrap();
    backend.writes(3, None);
    backend.store.take(ID, KEY).unwrap();
    assert!(backend.writes(4, Some("a")));

    // A full checkpoint reports no deletions.
    backend.writes(0, None);
    assert!(backend.writes(6, Some("a")));
}

#[test]
fn checkpoints_that_do_not_take_turns_drop_the_digests() {
    let backend = Backend::new();
    let (earlier, later) = (backend.freeze(2), backend.freeze(2));
    drop(backend.begin(later));
    assert!(finish(backend.begin(earlier), Some("b")));
    assert!(backend.writes(3, Some("a")));

    let earlier = backend.begin(backend.freeze(5));
    assert!(backend.writes(5, Some("b")));
    finish(earlier, Some("c"));
    assert!(backend.writes(7, Some("c")));
}
