//! Views, full and incremental, that are read bit by bit while the store changes.

use std::collections::BTreeSet;

use spillway_engine::store::{Error, PartitionId, Store, View, batch};

use super::{Entries, GROUPS, Input, Refused, Run, TIMERS, VALUES};

const MAX_VIEWS: usize = 3;
const KEPT_EPOCHS: u32 = 2;

pub struct OpenView {
    view: View,
    /// What the view builds on, with the changes of the partitions that have been read.
    restored: Entries,
    expected: Entries,
    unread: Vec<PartitionId>,
}

impl OpenView {
    fn read(&mut self, id: PartitionId) -> Result<(), Error> {
        while let Some(keys) = self.view.next_deletions(id)? {
            for (key, _) in batch::records(&keys) {
                self.restored.remove(&(id, key.into()));
            }
        }
        let mut seen = BTreeSet::new();
        while let Some(records) = self.view.next_batch(id)? {
            for (key, value) in batch::records(&records) {
                assert!(seen.insert(key.to_vec()));
                self.restored.insert((id, key.into()), value.into());
            }
        }
        let is_here = |((home, _), _): &(&(PartitionId, _), _)| *home == id;
        let restored = self.restored.iter().filter(is_here);
        assert!(restored.eq(self.expected.iter().filter(is_here)));
        Ok(())
    }
}

impl Run {
    /// As a checkpoint does.
    pub(super) fn open_view(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        if self.views.len() == MAX_VIEWS {
            self.read_view(0, usize::MAX);
        }
        self.epoch = self.insist(Store::raise_epoch)?;
        let oldest = self.epoch.saturating_sub(KEPT_EPOCHS);
        self.insist(|store| store.forget_changes_before(oldest))?;
        let known_from = self.insist(Store::changes_known_from)?;
        self.earlier.retain(|&epoch, _| epoch >= known_from);
        let choices: Vec<_> = [0].iter().chain(self.earlier.keys()).copied().collect();
        let since = input.pick(&choices);
        let view = self.insist(|store| store.freeze(&[VALUES, TIMERS], since))?;
        let partitions = |group| [VALUES, TIMERS].map(|state| PartitionId { state, group });
        self.views.push(OpenView {
            view,
            restored: self.earlier.get(&since).cloned().unwrap_or_default(),
            expected: self.entries.clone(),
            unread: (0..GROUPS).flat_map(partitions).collect(),
        });
        self.earlier.insert(self.epoch, self.entries.clone());
        Ok(())
    }

    pub(super) fn park(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        if self.views.is_empty() {
            self.open_view(input)?;
        }
        let position = input.below(self.views.len());
        let open = &mut self.views[position];
        let (id, mut records) = (input.pick(&open.unread), Vec::new());
        let key = format!("parked {}", open.expected.len()).into_bytes();
        batch::push(&mut records, &key, b"\xff\xff\xff\xffobject");
        match open.view.park(id, &records, false) {
            Ok(()) => _ = open.expected.insert((id, key), b"object"[..].into()),
            Err(error) => self.note(&error),
        }
        Ok(())
    }

    pub(super) fn read_some_of_a_view(&mut self, input: &mut Input<'_>) {
        if !self.views.is_empty() {
            self.read_view(input.below(self.views.len()), 1 + input.below(4));
        }
    }

    pub(super) fn close_view(&mut self, input: &mut Input<'_>) {
        if self.views.len() > 1 {
            self.views.remove(input.below(self.views.len()));
        }
    }

    /// The view is closed at its end, and after an error.
    pub(super) fn read_view(&mut self, position: usize, partitions: usize) {
        let mut open = self.views.remove(position);
        for _ in 0..partitions.min(open.unread.len()) {
            let id = open.unread.remove(0);
            if let Err(error) = open.read(id) {
                assert!(open.view.next_batch(id).is_err(), "it has lost records");
                return self.note(&error);
            }
        }
        if !open.unread.is_empty() {
            self.views.insert(position, open);
        }
    }
}
