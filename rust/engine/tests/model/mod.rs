//! A store beside a plain model of it, under every kind of work, on a disk that may fail.
//!
//! After an error the store must either refuse work or agree with the model, with the failed write
//! applied or not. A view must give exactly what was frozen, or an error. A neighbour in the same
//! slot, whose disk is sound, must notice nothing.

mod input;
mod views;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use spillway_engine::store::{
    Chore, Compression, Epoch, Error, PartitionId, SlotMemory, Store, Ties,
};
use spillway_engine::{DiskQuota, SpillOptions};

pub use self::input::Input;
use self::views::OpenView;

const VALUES: u16 = 0;
const TIMERS: u16 = 1;
const GROUPS: u16 = 2;
const DIRECTORY: PartitionId = PartitionId { state: 2, group: 0 };
/// Every key has this, and no message may.
const SECRET: &str = "secret";

type Key = (PartitionId, Vec<u8>);
/// What a snapshot has: values, and timers with empty values.
type Entries = BTreeMap<Key, Rc<[u8]>>;

/// The store has been seen to refuse work, or a view has failed.
pub struct Refused;

pub struct Run {
    store: Store,
    keys: usize,
    entries: Entries,
    listed: BTreeSet<Vec<u8>>,
    epoch: Epoch,
    /// The entries at the start of the last few epochs.
    earlier: BTreeMap<Epoch, Entries>,
    views: Vec<OpenView>,
    /// What the background is in the middle of.
    chore: Option<Chore>,
    neighbour: Store,
    neighbour_keys: usize,
    /// Whether an error is excusable by now.
    has_fault: Box<dyn Fn() -> bool>,
    /// Whether a step may switch compression on.
    pub may_compress: bool,
    pub errors: usize,
    pub index_overflowed: bool,
}

impl Run {
    /// Nothing if the store cannot be opened.
    pub fn start(
        memory: &Arc<SlotMemory>,
        options: &SpillOptions,
        keys: usize,
        has_fault: impl Fn() -> bool + 'static,
    ) -> Option<Self> {
        let opened = Store::open_seeded(memory, options, 1);
        let store = opened
            .inspect_err(|error| check_error(error, has_fault()))
            .ok()?;
        store.declare_timers(TIMERS, Ties::ByKeyGroup).unwrap();
        let sound = SpillOptions::new(options.dirs.clone(), DiskQuota::new(u64::MAX));
        let epoch = store.raise_epoch().unwrap();
        store.log_deletions().unwrap();
        Some(Self {
            store,
            keys,
            entries: Entries::new(),
            listed: BTreeSet::new(),
            epoch,
            earlier: BTreeMap::from([(epoch, Entries::new())]),
            views: Vec::new(),
            chore: None,
            neighbour: Store::open_seeded(memory, &sound, 2).unwrap(),
            neighbour_keys: 0,
            has_fault: Box::new(has_fault),
            may_compress: false,
            errors: 0,
            index_overflowed: false,
        })
    }

    pub fn step(&mut self, input: &mut Input<'_>) -> Result<(), Refused> {
        self.do_chores(input.below(4))?;
        match input.below(32) {
            0..6 => self.put(input)?,
            6..9 => self.remove(input)?,
            9..11 => self.take(input)?,
            11..13 => self.prefetch(input).and_then(|()| self.get(input))?,
            13..16 => self.write_all(input, false)?,
            16 => self.write_all(input, true)?,
            17 => self.expire(input)?,
            18..22 => self.change_timers(input)?,
            22 => self.take_first_timers()?,
            23..25 => self.change_directory(input)?,
            25 => self.open_view(input)?,
            26 => self.park(input)?,
            27 => self.read_some_of_a_view(input),
            28 => self.close_view(input),
            29 => _ = self.attempt(Store::clean)?,
            30 if self.may_compress => {
                let compression = input.pick(&[Compression::Off, Compression::Eager]);
                self.insist(|store| store.set_compression(compression))?;
            }
            _ => self.write_to_neighbour(input.below(40)),
        }
        if let Some(stats) = self.attempt(Store::stats)? {
            assert_eq!(stats.live.entries, self.entries.len() as u64);
            self.index_overflowed |= stats.index_file_bytes > 0;
        }
        Ok(())
    }

    /// Takes the background's place, so that its steps fall between all kinds of others.
    fn do_chores(&mut self, steps: usize) -> Result<(), Refused> {
        for _ in 0..steps {
            self.chore = match self.chore.take() {
                None => self.attempt(Store::next_chore)?.flatten(),
                Some(mut chore) => (self.attempt(|_| chore.step())? == Some(true)).then_some(chore),
            };
        }
        Ok(())
    }

    pub fn file_bytes(&mut self) -> Result<u64, Refused> {
        Ok(self.insist(Store::stats)?.file_bytes)
    }

    /// Checks everything that is left, and tells how many errors there were.
    pub fn finish(mut self) -> usize {
        let _ = self.check_whole();
        self.write_to_neighbour(40);
        while !self.views.is_empty() {
            self.read_view(0, usize::MAX);
        }
        for key in 0..self.neighbour_keys {
            let read = self
                .neighbour
                .get(DIRECTORY, &key.to_le_bytes(), |it| it.value.len());
            assert_eq!(read.unwrap(), Some(key % 50));
        }
        self.errors
    }

    /// A scan finds all records, and reads of some keys show that the index knows them.
    fn check_whole(&mut self) -> Result<(), Refused> {
        self.open_view(&mut Input(&[]))?;
        let step = self.entries.len() / 16 + 1;
        let keys = self.entries.keys().filter(|(id, _)| id.state == VALUES);
        for key in keys.step_by(step).cloned().collect::<Vec<_>>() {
            assert!(self.read(&key)?.as_ref() == self.entries.get(&key));
        }
        self.check_directory(&[0; 8])
    }

    fn write_to_neighbour(&mut self, count: usize) {
        for key in self.neighbour_keys..self.neighbour_keys + count {
            let (key, value) = (key.to_le_bytes(), &[0; 50][..key % 50]);
            self.neighbour.put(DIRECTORY, &key, value, None).unwrap();
        }
        self.neighbour_keys += count;
    }

    /// Nothing after an error that the store has survived.
    fn attempt<T>(
        &mut self,
        call: impl FnOnce(&Store) -> Result<T, Error>,
    ) -> Result<Option<T>, Refused> {
        let error = match call(&self.store) {
            Ok(answer) => return Ok(Some(answer)),
            Err(error) => error,
        };
        self.note(&error);
        if self.store.stats().is_ok() {
            return Ok(None);
        }
        assert!(self.store.freeze(&[VALUES], 0).is_err());
        Err(Refused)
    }

    /// For a call whose failure must stop the store.
    fn insist<T>(&mut self, call: impl FnOnce(&Store) -> Result<T, Error>) -> Result<T, Refused> {
        Ok(self.attempt(call)?.expect("the store should refuse work"))
    }

    fn note(&mut self, error: &Error) {
        check_error(error, (self.has_fault)());
        self.errors += 1;
    }

    fn read(&mut self, (id, key): &Key) -> Result<Option<Rc<[u8]>>, Refused> {
        for _ in 0..3 {
            if let Some(value) = self.attempt(|store| store.get(*id, key, |it| it.value.into()))? {
                return Ok(value);
            }
        }
        panic!("reads go on failing");
    }
}

fn check_error(error: &Error, has_fault: bool) {
    let message = error.to_string();
    assert!(has_fault, "{message}");
    let cures = ["state.backend.spillable.", "estart the job"];
    assert!(cures.iter().any(|cure| message.contains(cure)), "{message}");
    assert!(!message.contains(SECRET));
}
